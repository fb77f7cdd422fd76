package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// A Supplier gives the value of an argument that is the app's to set, such as a tenant's ID or a key.
// It gets the context of the call, and must be safe for concurrent use. The call fails without
// running if it returns an error, nil or "".
type Supplier func(context.Context) (any, error)

// Constant returns a supplier of value.
func Constant(value any) Supplier { return func(context.Context) (any, error) { return value, nil } }

// Supply adds an argument to [Tool.Supplied] of each tool in source that has it, whether the tool
// is added, imported or included. The build fails if the source is unknown, or has tools and none has the argument.
func (b *Builder) Supply(source, argument string, value Supplier) *Builder {
	b.supplies = append(b.supplies, supply{source, argument, value})
	return b
}

type supply struct {
	source, argument string
	value            Supplier
}

// supplyAll applies the builder's supplies to entries, in place.
func (b *Builder) supplyAll(entries []*Entry) (errs []error) {
	for _, s := range b.supplies {
		tools, takers := 0, 0
		for i, e := range entries {
			if e.source != s.source {
				continue
			}
			tools++
			if schema.Places(string(e.tool.Schema), s.argument) == nil {
				continue
			}
			takers++
			changed := *e
			changed.tool.Supplied = map[string]Supplier{}
			maps.Copy(changed.tool.Supplied, e.tool.Supplied)
			for _, argument := range append(inBody(e.tool, s.argument), s.argument) {
				changed.tool.Supplied[argument] = s.value
			}
			if err := changed.prepareSchemas(); err != nil {
				errs = append(errs, &Problem{e.id, err})
			}
			entries[i] = &changed
		}
		if _, known := b.sources[s.source]; takers == 0 && (tools > 0 || !known) {
			errs = append(errs, fmt.Errorf("catalog: no tool of the source %q has the argument %q to supply", s.source, s.argument))
		}
	}
	return errs
}

// inBody returns the names under which t takes an argument a second time, in its body. An HTTP operation may
// take a tenant's ID both in its path and there, and the model must set neither.
func inBody(t Tool, argument string) (found []string) {
	for _, name := range []string{"body." + argument, "body_" + argument} {
		if bytes.Contains(t.Schema, []byte(`"body`)) && schema.Places(string(t.Schema), name) != nil {
			found = append(found, name)
		}
	}
	return found
}

// A suppliedArgument is one of [Tool.Supplied], with its places in the arguments.
type suppliedArgument struct {
	name   string
	value  Supplier
	places []schema.Place
}

// withhold takes the tool's supplied arguments out of its schemas.
func withhold(t Tool) (offered Tool, supplied []suppliedArgument, _ error) {
	var all []schema.Place
	for _, name := range slices.Sorted(maps.Keys(t.Supplied)) {
		places := schema.Places(string(t.Schema), name)
		if places == nil {
			return t, nil, fmt.Errorf("the supplied argument %q is not in the schema", name)
		}
		supplied, all = append(supplied, suppliedArgument{name, t.Supplied[name], places}), append(all, places...)
	}
	for _, text := range []*json.RawMessage{&t.Schema, &t.ShownSchema} {
		if len(*text) > 0 && all != nil {
			rest, err := schema.Without(string(*text), all)
			if err != nil {
				return t, nil, err
			}
			*text = json.RawMessage(rest)
		}
	}
	return t, supplied, nil
}

// refuseSupplied reports a supplied argument that the model has set, which an open schema lets through.
func (e *Entry) refuseSupplied(arguments string) error {
	for _, s := range e.supplied {
		for _, place := range s.places {
			if has(gjson.Parse(arguments), place.Path) {
				return fmt.Errorf(textNotYours, strings.Join(place.Path, "."))
			}
		}
	}
	return nil
}

// has reports whether v has a value at path, in any case of its letters, since Go's decoder takes any.
func has(v gjson.Result, path []string) bool {
	if len(path) == 0 || !v.IsObject() {
		return len(path) == 0
	}
	for key, member := range v.ForEach {
		if strings.EqualFold(key.Str, path[0]) && has(member, path[1:]) {
			return true
		}
	}
	return false
}

// callSupplying runs the handler with the app's arguments added to the model's, and keeps them out of what comes back.
func (e *Entry) callSupplying(ctx context.Context, arguments json.RawMessage) (Result, error) {
	hidden := concealer{keepsNumbers: gjson.GetBytes(e.tool.MCP, "outputSchema").Exists()}
	for _, s := range e.supplied {
		if s.value == nil {
			continue
		}
		value, err := s.encoded(ctx)
		for _, place := range s.places {
			if err == nil {
				arguments, err = setAt(arguments, place, value)
			}
		}
		if err != nil {
			return Result{}, hidden.inError(fmt.Errorf("catalog: tool %q: supplying %q: %w", e.id, s.name, err))
		}
		hidden.add(s.name, value)
	}
	result, err := e.tool.Handler(ctx, arguments)
	return hidden.inResult(result), hidden.inError(err)
}

func (s suppliedArgument) encoded(ctx context.Context) (gjson.Result, error) {
	value, err := s.value(ctx)
	if err != nil {
		return gjson.Result{}, err
	}
	text, err := plain.Marshal(value)
	if err == nil && (text == "null" || text == `""`) { // A missing tenant must not mean every tenant.
		err = errors.New("there is no value")
	}
	return gjson.Parse(text), err
}

// setAt sets the value at a place. An object that the model left out is made for it only if that needs nothing else.
func setAt(arguments json.RawMessage, place schema.Place, value gjson.Result) (json.RawMessage, error) {
	var getPath, setPath []string
	for _, step := range place.Path {
		if outer := gjson.GetBytes(arguments, strings.Join(getPath, ".")); getPath != nil && !outer.IsObject() {
			if outer.Type != gjson.Null || !place.Alone {
				return arguments, nil
			}
		}
		getPath, setPath = append(getPath, gjson.Escape(step)), append(setPath, ":"+gjson.Escape(step)) // The colon marks a key.
	}
	raw := value.Raw
	if place.NoText && value.Type == gjson.String && gjson.Valid(value.Str) { // as from the environment, which has only text
		raw = value.Str
	}
	return sjson.SetRawBytes(arguments, strings.Join(setPath, "."), []byte(raw))
}
