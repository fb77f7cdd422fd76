// Package bindertest provides stand-ins for a language model, so that an agent can be
// tested without a key or a network.
//
// Start with a [Script], which plays the model: it reads a [Prompt] and gives a [Reply].
// [Replies] makes one from a fixed list. Then choose how the script is reached:
//
//   - [NewModel] runs it in process, as a binder.Model. Use this to test an agent.
//   - [NewServer] runs it behind strict local copies of the OpenAI Responses, Chat
//     Completions, Anthropic Messages and Gemini endpoints, which the real SDKs talk to. Use
//     this to test what goes over the wire, the prompt cache, and provider faults.
//
// The server follows the providers' documentation, schemas and recorded exchanges.
// It has not been compared with the live services.
package bindertest
