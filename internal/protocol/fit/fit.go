// Package fit cuts a tool's schema down to what a provider takes. One tool that
// a provider refuses fails the whole request. The binder's gate still enforces
// the full schema, so nothing that is left out here is lost.
package fit

import (
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

// Rules say what a provider refuses in a schema.
type Rules struct {
	// Patterns leaves out regular expressions with lookaround, Unicode classes or backreferences.
	Patterns bool
	// Enums leaves out enum values that are empty or are not strings.
	Enums bool
	// Keys renames the top-level properties that do not match ^[a-zA-Z0-9_.-]{1,64}$.
	Keys bool
}

// ForModel returns the rules of a model's maker. They hold on any protocol,
// because gateways pass schemas on as they are.
func ForModel(model string) Rules {
	model = strings.ToLower(model)
	return Rules{Enums: strings.Contains(model, "gemini"), Keys: strings.Contains(model, "claude")}
}

// Tools fits the tools of one request, and translates the arguments of calls to
// them. Declare each tool where the request does, since a later definition
// replaces an earlier one. It is not safe for concurrent use.
type Tools struct {
	Rules
	renamed map[string]renaming // by tool name
}

// Declare returns d with a schema that the provider takes. One that it takes already keeps its bytes.
func (t *Tools) Declare(d catalog.Definition) catalog.Definition {
	rules := t.Rules
	rules.Patterns = rules.Patterns || d.Strict // no provider can compile these into a grammar
	d.Schema = rules.relax(d.Schema)
	delete(t.renamed, d.Name)
	if !t.Keys {
		return d
	}
	if r := renamingOf(d.Schema); r.toWire != nil {
		if t.renamed == nil {
			t.renamed = map[string]renaming{}
		}
		t.renamed[d.Name], d.Schema = r, r.schema(d.Schema)
	}
	return d
}

// ToWire returns the arguments of a call in the history, under the keys that the model was shown.
func (t *Tools) ToWire(tool, arguments string) string {
	return renameKeys(arguments, t.renamed[tool].toWire)
}

// FromWire returns the arguments that a model wrote, under the tool's own keys.
func (t *Tools) FromWire(tool, arguments string) string {
	return renameKeys(arguments, t.renamed[tool].fromWire)
}
