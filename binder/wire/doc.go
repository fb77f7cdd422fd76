// Package wire holds what an adapter for a provider needs, and nothing of the
// loop: the messages of a history, the [Request] that is planned from them, the
// [Response] to it, and the ways in which a request can fail.
//
// An adapter implements [Model]. Package binder has an alias for each name that
// an app uses, so an app need not import this package.
package wire
