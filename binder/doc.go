// Package binder runs a conversation in which the model's tools change.
//
// Start with [Loop]: give it a [Model] from one of the wire packages and a
// [Toolset], and call [Loop.Run] with a [Conversation]. The toolset is usually
// one from package requesttools, and [Tools] is one without search.
//
// Before each request, the binder compares the tools that the model has been
// told about with those that it should have now, and records the difference in
// the history as a list of [Change] values. The wire's [Mode] decides how they
// travel. Every call that comes back passes one gate: its tool must have been
// declared, must still be live and visible with the same schema, and must get
// arguments that are valid and, where required, approved.
//
// A handler changes the tools with [Bind] and [Unbind], and other goroutines do
// so through [Input.More].
//
// # Four ways to drive it
//
//   - [Loop.Run] and [Loop.Send] keep the history, make the requests and run the calls.
//   - [Loop.Prepare] and [Loop.Execute] serve an app that keeps its own loop and
//     messages, with a [State] beside them.
//   - [Loop.Replay] plans one request from a history alone, for code that keeps no state.
//   - [Loop.Call] runs one call, for code that has no conversation.
//
// # For adapters
//
// An app needs none of these names. They serve code that adds a kind of toolset
// or a provider: [Offer], [Emit], [Step.Fixed], [Step.Declared], [State.Declared]
// and [Native]. A new provider implements [Model], with the types of package [wire].
//
// # A map of the source
//
// This package has the types that an app sees. The files named drive* hold the four
// ways above, and only put these packages under internal in order. Each of the first
// five keeps its own state:
//
//	plan        what a request declares, and how each change travels
//	execute     what happens to a call: the gate, approval and the handler
//	recovery    what to leave out when a provider refuses a request
//	anchor      tool changes that are kept beside an app's own messages
//	stored      the saved formats, and when and where a run saves
//	ledger      the state of the first three, side by side
//	transcript  reading and copying lists of messages
package binder
