package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

const (
	maxNameBytes        = 1 << 10
	maxDescriptionBytes = 64 << 10
)

// A Definition is all that a model is told about a tool.
type Definition struct {
	// Name is the wire name.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema is compact JSON with an object at its root.
	Schema string `json:"schema,omitempty"`
	Strict bool   `json:"strict,omitempty"`
}

// An Entry is a tool in a catalog. It is immutable and safe for concurrent use.
type Entry struct {
	id, source string
	imported   bool
	tool       Tool
	definition Definition
	schema     *schema.Schema
	// shortened says that the definition's schema was cut to its budget.
	shortened bool
	supplied  []suppliedArgument
	hints     Hints
	generated Hints
}

// A Filter picks entries. A nil Filter picks all.
type Filter func(*Entry) bool

// Allows reports whether f picks e.
func (f Filter) Allows(e *Entry) bool { return f == nil || f(e) }

func toolID(source, name string) string {
	if source == "" {
		return name
	}
	return source + "/" + name
}

func newEntry(r registration) (*Entry, error) {
	t := r.tool
	e := &Entry{id: toolID(r.source, t.Name), source: r.source, imported: r.imported, tool: t}
	if r.wireName != nil { // The provider already knows the whole schema.
		e.tool.SchemaBudget = -1
	}
	var nameErr error
	e.definition.Name, nameErr = wireName(r)
	schemaErr := e.prepareSchemas()
	var faults []string
	for _, err := range []error{t.err, nameErr, schemaErr} {
		if err != nil {
			faults = append(faults, err.Error())
		}
	}
	if len(t.Description) > maxDescriptionBytes {
		faults = append(faults, fmt.Sprintf("description is longer than the limit of %d KiB", maxDescriptionBytes>>10))
	}
	if len(t.MCP) > 0 {
		if _, err := plain.ParseObject(string(t.MCP)); err != nil {
			faults = append(faults, "the MCP field "+err.Error())
		}
	}
	if t.Handler == nil && !r.imported {
		faults = append(faults, "no handler")
	}
	if faults != nil {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	e.definition.Description, e.definition.Strict = plain.Valid(t.Description), t.Strict
	e.addHints(Hints{t.Tags, t.Aliases, t.Examples, t.Needs})
	return e, nil
}

// ID returns "source/name", or the name alone if the tool has no source.
func (e *Entry) ID() string { return e.id }

// Source returns the name of the tool's source.
func (e *Entry) Source() string { return e.source }

// Name returns the name that the tool's author gave it.
func (e *Entry) Name() string { return e.tool.Name }

// Definition returns what a model is told.
func (e *Entry) Definition() Definition { return e.definition }

// Hints returns a copy of the search data that people wrote, in code or in a tuning file. Its needs are IDs.
func (e *Entry) Hints() Hints { return e.hints.clone() }

// Generated returns a copy of the search data that tuning wrote. It affects scores only.
func (e *Entry) Generated() Hints { return e.generated.clone() }

// Returns returns a copy of [Tool.Returns].
func (e *Entry) Returns() []string { return slices.Clone(e.tool.Returns) }

// HasTag reports whether a person gave the tool this tag.
func (e *Entry) HasTag(tag string) bool { return slices.Contains(e.hints.Tags, tag) }

// NeedsApproval returns [Tool.NeedsApproval].
func (e *Entry) NeedsApproval() bool { return e.tool.NeedsApproval }

// ReadOnly returns [Tool.ReadOnly].
func (e *Entry) ReadOnly() bool { return e.tool.ReadOnly }

// Timeout returns [Tool.Timeout].
func (e *Entry) Timeout() time.Duration { return e.tool.Timeout }

// MCP returns a copy of [Tool.MCP], whose readOnlyHint agrees with
// [Entry.ReadOnly]. It is empty if there is nothing to say.
func (e *Entry) MCP() json.RawMessage {
	const hint = "annotations.readOnlyHint"
	details := slices.Clone(e.tool.MCP)
	if claimed := gjson.GetBytes(details, hint).Type == gjson.True; claimed != e.tool.ReadOnly {
		details, _ = sjson.SetBytes(details, hint, e.tool.ReadOnly) // the path is constant and valid
	}
	return details
}

// Validate returns the error of [Entry.Correct].
func (e *Entry) Validate(arguments json.RawMessage) error {
	_, err := e.Correct(arguments)
	return err
}

// Correct checks arguments against the schema as its author wrote it, which may
// be stricter than the one in the definition, and returns them as the handler gets them.
// A model's slip is mended where the schema leaves only one reading: "3" for 3,
// a list inside a string, or null or "" for an optional value that is left out.
//
// A value that the schema allows keeps its meaning, so "" stays where a string may be empty. 5.0 becomes 5 where the
// schema wants an integer, and "a,b" for a list is refused. So is a repeated key, or one that differs from a property only
// in case, since a handler might read it otherwise than the validator did. Only typed tools have their defaults filled in.
func (e *Entry) Correct(arguments json.RawMessage) (json.RawMessage, error) {
	corrected, err := e.schema.Correct(string(arguments))
	if err != nil {
		return nil, e.explain(err)
	}
	if err := e.refuseSupplied(corrected); err != nil {
		return nil, err
	}
	return json.RawMessage(corrected), nil
}

// Call runs the handler, on the arguments as [Entry.Correct] returns them if they are valid.
// Validation, approval and time limits are the binder's. Still, two kinds of tool are never run on invalid arguments:
// one with supplied arguments, and one from [Func], which would take a missing value for zero.
func (e *Entry) Call(ctx context.Context, arguments json.RawMessage) (Result, error) {
	if e.tool.Handler == nil {
		return Result{}, fmt.Errorf("catalog: tool %q was imported without a handler", e.id)
	}
	if !schema.WasChecked(ctx, e, arguments) {
		if corrected, err := e.Correct(arguments); err == nil {
			arguments = corrected
		} else if e.supplied != nil || e.tool.typed {
			return Result{}, Errorf(textInvalidArguments, err)
		}
	}
	if e.supplied != nil {
		return e.callSupplying(ctx, arguments)
	}
	return e.tool.Handler(ctx, arguments)
}

// WithHandler returns a copy of e that runs h. It lets a toolset give one of
// its own tools the state of a step, without preparing the schema again.
func (e *Entry) WithHandler(h Handler) *Entry {
	bound := *e
	bound.tool.Handler = h
	return &bound
}
