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
// # A map of the source
//
// The first word of a file's name says which job it belongs to.
//
//	drive*    the four ways above; they only put the jobs below in order
//	plan*     what a request declares: reconcile finds the changes, and plan lays them out
//	execute*  what happens to a call: the gate, approval, middleware and the handler
//	recover*  what to leave out when a provider refuses a request
//	save*     the stored formats, checkpoints and stores
//
// The other files hold the types that those jobs share. Among them, ledger.go is
// what the binder remembers besides the history, and text.go is everything that
// it writes for a model to read.
package binder
