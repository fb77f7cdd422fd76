// Package binder runs a conversation in which the model's tools change.
//
// Start with [Loop]: give it a [Model] from openaiwire or anthropicwire and a
// [Toolset], and call [Loop.Run] with a [Conversation]. The toolset is usually
// one from package requesttools, and [Tools] is one without search. An app that
// keeps its own loop and messages holds a [State] beside them, and calls
// [Loop.Prepare] and [Loop.Execute] through its wire's package.
//
// Before each request, the binder compares the tools that the model has been
// told about with those that it should have now, and records the difference in
// the history as a list of [Change] values. The wire's [Mode] decides how they
// travel. Every call that comes back passes one gate: its tool must have been
// declared, be live and visible still, have the same schema, and get arguments
// that are valid and, where required, approved.
//
// A handler changes the tools with [Bind] and [Unbind], and other goroutines do
// through [Input.More].
package binder
