package execute

import (
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
)

// An Outcome is how a call ended.
type Outcome string

// The outcomes, which package binder describes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Rejected  Outcome = "rejected"
	Refused   Outcome = "refused"
	Unknown   Outcome = "unknown"
	Awaiting  Outcome = "awaiting"
)

// An Ending is how a call turned out.
type Ending struct {
	// Call has the result as the model reads it, and Whole is that result before it was fitted.
	Call     Call
	Whole    catalog.Result
	Outcome  Outcome
	Err      error
	Duration time.Duration

	// edits are the changes that the handler and middleware asked for.
	edits []edit
	// offer is the latest one that the call saw, and so has the tools that it bound.
	offer          plan.Offer
	reachedHandler bool
}

func refused(text string) Ending { return Ending{Outcome: Refused, Whole: errorResult(text)} }

func unknown(cause error) Ending {
	if !errors.Is(cause, catalog.ErrOutcomeUnknown) {
		cause = fmt.Errorf("%w: %w", catalog.ErrOutcomeUnknown, cause)
	}
	return Ending{Outcome: Unknown, Whole: errorResult(textUnknown), Err: cause}
}

// RecordEffects records that the call used its tool and, if it succeeded, what its handler bound.
func (e Ending) RecordEffects(bindings Bindings) {
	succeeded := e.Outcome == Succeeded
	bindings.RecordUse(e.Call.Tool, succeeded && e.reachedHandler)
	if !succeeded {
		return
	}
	for _, edit := range e.edits {
		if edit.bind {
			bindings.Bind(e.Call.Call.ID, edit.tools...)
		} else {
			bindings.Unbind(edit.tools...)
		}
	}
}

// Bound returns the tools that the call has bound and that exist.
func (e Ending) Bound() []*catalog.Entry {
	var own plan.Bindings
	e.RecordEffects(&own)
	var tools []*catalog.Entry
	for _, b := range own.Bound {
		if tool := e.offer.Lookup(b.Tool); tool != nil {
			tools = append(tools, tool)
		}
	}
	return tools
}
