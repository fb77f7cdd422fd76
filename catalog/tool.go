package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A Tool is what an app registers. Make one with [Func], or fill in Name,
// Description, Schema and Handler. A [Builder] takes a copy.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. Empty means any object.
	Schema  json.RawMessage
	Handler Handler
	// SchemaBudget is the size in bytes to which Schema is shortened for the model, which can ask
	// for the rest. Zero means 8 KiB, and a negative number no limit. A strict schema is never shortened.
	SchemaBudget int
	// ShownSchema, if set, is what the model sees in place of Schema, whatever its
	// size. Arguments are still checked against Schema.
	ShownSchema json.RawMessage
	// Supplied are the arguments in Schema that the app sets, and that the model neither sees nor
	// can set. A key is an argument's name, or a path such as "filter.tenant". If the top level
	// has no such argument, it is looked for within each argument that is an object.
	// A nil supplier only withholds its argument. See also [Builder.Supply].
	Supplied map[string]Supplier

	// Tags, Aliases and Examples help search, and never reach the model. A tag
	// names a group, an alias is another name, and an example is a request that
	// the tool serves.
	Tags, Aliases, Examples []string
	// Needs names the tools that a model needs in order to use this one, such as the one that finds its IDs. They are
	// bound along with it. Each is an ID, or the name of a tool in the same source.
	Needs []string
	// Returns names fields of the tool's result, such as "id" or "owner.login". Search infers from them which tools need this one.
	Returns []string

	// NeedsApproval keeps the tool from running until the app approves the call.
	NeedsApproval bool
	// ReadOnly lets calls run in parallel with other read-only calls.
	ReadOnly bool
	// Strict asks the provider to enforce Schema, which must then meet its rules.
	Strict bool
	// Timeout replaces the loop's time limit for one call.
	Timeout time.Duration

	// MCP is a JSON object with the members of an MCP tool that no field above
	// holds: title, outputSchema, annotations, icons and _meta. They are kept for
	// MCP clients and tools files, and change neither the definition nor a guard.
	MCP json.RawMessage

	typed bool  // made by Func
	err   error // from Func, for Build to report
}

// A Handler runs a tool on arguments that have passed its schema. It must be
// safe for concurrent use and should return once ctx is done. The model reads
// an error only if it comes from [Errorf].
type Handler func(ctx context.Context, arguments json.RawMessage) (Result, error)

// WithApproval returns t with NeedsApproval set.
func (t Tool) WithApproval() Tool {
	t.NeedsApproval = true
	return t
}

// ErrOutcomeUnknown marks a call that may or may not have taken effect. A
// handler wraps it when it loses touch with work that it started; the model is
// then told not to assume either.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// A ToolError is a failure whose text is meant for the model. See [Errorf].
type ToolError struct{ err error }

// Errorf returns an error whose text the model reads, so that it can correct
// itself. Any other error reaches the app in full and the model as generic text.
func Errorf(format string, args ...any) error {
	return &ToolError{fmt.Errorf(format, args...)}
}

func (e *ToolError) Error() string { return e.err.Error() }

// Unwrap returns the formatted error, with whatever it wraps.
func (e *ToolError) Unwrap() error { return e.err }
