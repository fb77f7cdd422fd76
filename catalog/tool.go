package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// A Tool is what an app registers. Make one with [Func], or fill in Name,
// Description, Schema and Handler. A [Builder] takes a copy.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. Empty means any object.
	Schema  json.RawMessage
	Handler Handler

	// Tags, Aliases and Examples help search, and never reach the model. A tag
	// names a group, an alias is another name, and an example is a request that
	// the tool serves.
	Tags, Aliases, Examples []string

	// NeedsApproval keeps the tool from running until the app approves the call.
	NeedsApproval bool
	// ReadOnly lets calls run in parallel with other read-only calls.
	ReadOnly bool
	// Strict asks the provider to enforce Schema, which must then meet its rules.
	Strict bool
	// Timeout replaces the loop's time limit for one call.
	Timeout time.Duration

	err error // from Func, for Build to report
}

// A Handler runs a tool on arguments that have passed its schema. It must be
// safe for concurrent use and should return once ctx is done. The model reads
// an error only if it comes from [Errorf].
type Handler func(ctx context.Context, arguments json.RawMessage) (Result, error)

// Func makes a tool from a typed function.
//
// In is a struct, or struct{} for no arguments. Its fields are named by their
// json tags, required unless omitempty or omitzero, and described by the tags
// of github.com/invopop/jsonschema:
//
//	State string `json:"state" jsonschema:"enum=open,enum=closed" jsonschema_description:"Which issues to list."`
//
// A string or []byte result is sent as text, a [Part] or [Result] as it is, and any
// other as JSON. If In has no schema, [Builder.Build] says so.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	tool.Schema, tool.err = schema.Of(reflect.TypeFor[In]())
	if fn == nil {
		return tool
	}
	tool.Handler = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return Result{}, Errorf("Invalid arguments: %w", err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out)
	}
	return tool
}

// WithApproval returns t with NeedsApproval set.
func (t Tool) WithApproval() Tool {
	t.NeedsApproval = true
	return t
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case Result:
		return out, nil
	case *Result:
		return *cmp.Or(out, new(Result)), nil
	case Part:
		return Result{Parts: []Part{out}}, nil
	case []Part:
		return Result{Parts: out}, nil
	case string:
		return TextResult(out), nil
	case []byte:
		return TextResult(string(out)), nil
	}
	text, err := plain.Marshal(out)
	if err != nil {
		return Result{}, fmt.Errorf("encoding the result: %w", err)
	}
	return TextResult(text), nil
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
