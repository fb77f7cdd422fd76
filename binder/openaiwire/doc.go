// Package openaiwire connects the binder to OpenAI's APIs, and to servers that
// imitate them, through github.com/sashabaranov/go-openai.
//
// Start with [Responses], which keeps the prompt cache on OpenAI's own
// endpoint, or [Chat], which works with nearly any server. Both return a
// [binder.Model] that is safe for concurrent use.
//
// An app that has its own loop and message slice keeps them. It imports its
// functions with [FromFunctions], and calls [PrepareChat] and [ExecuteChat], or
// [PrepareResponses] and [ExecuteResponses], around each request. [Failure]
// tells why its own client failed.
package openaiwire
