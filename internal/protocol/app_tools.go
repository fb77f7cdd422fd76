package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// AppTools are the tools of an app's request. Once read they do not change, so
// many requests can share them.
type AppTools struct {
	// Functions are the tools that may be held back, with the names and schemas that the app wrote.
	Functions []catalog.Definition
	// Others has the JSON of the tools that stay as they are: hosted, custom or already deferred.
	Others []string
	// OtherNames has the names of those that have one.
	OtherNames []string
	// Required names the functions that one of the others refers to. The provider refuses the request without them.
	Required []string
	// Defers says that some of the others are deferred, or are a tool search, so that the app finds tools by itself.
	Defers bool
	// CacheMarker is the cache_control that the app had on its tools, or "".
	CacheMarker string

	written map[string]string     // each function's JSON, by name
	spaces  map[string]*Namespace // the namespace of each function that has one
}

// A Namespace is a group of functions on Responses.
type Namespace struct {
	Name, Description string
	// Empty is its JSON with no tools.
	Empty string
}

// Qualified returns the name by which a function in a namespace goes in [AppTools] and in an app's history.
func Qualified(namespace, name string) string { return namespace + "." + name }

// AddFunctionIn is [AppTools.AddFunction] for a function in a namespace.
func (t *AppTools) AddFunctionIn(space *Namespace, d catalog.Definition, raw string) error {
	if t.spaces == nil {
		t.spaces = map[string]*Namespace{}
	}
	d.Name = Qualified(space.Name, d.Name)
	t.spaces[d.Name] = space
	return t.AddFunction(d, raw)
}

// NamespaceOf returns the namespace of a function, and its name there. space is nil if it has none, or if t is nil.
func (t *AppTools) NamespaceOf(function string) (space *Namespace, name string) {
	if t == nil || t.spaces[function] == nil {
		return nil, function
	}
	space = t.spaces[function]
	return space, strings.TrimPrefix(function, Qualified(space.Name, ""))
}

// HasNamespaces reports whether any function is in a namespace.
func (t *AppTools) HasNamespaces() bool { return len(t.spaces) > 0 }

// Has reports whether the app has a function or another tool of this name.
func (t *AppTools) Has(name string) bool {
	_, isFunction := t.written[name]
	return isFunction || slices.Contains(t.OtherNames, name)
}

// ToolList checks the JSON of [AppRequest.Tools], and returns its elements.
func ToolList(list string) ([]gjson.Result, error) {
	if list == "" {
		return nil, nil
	}
	if err := plain.CheckJSON(list); err != nil {
		return nil, fmt.Errorf("the list of tools %w", err)
	}
	return gjson.Parse(list).Array(), nil
}

// AddFunction adds a function, which the app wrote as the JSON raw.
func (t *AppTools) AddFunction(d catalog.Definition, raw string) error {
	if _, taken := t.written[d.Name]; taken {
		return fmt.Errorf("two tools have the name %q", d.Name)
	}
	if d.Name == "" {
		return errors.New("a function has no name")
	}
	if t.written == nil {
		t.written = map[string]string{}
	}
	t.Functions, t.written[d.Name] = append(t.Functions, d), raw
	return nil
}

// ReadMarkedTools reads a list of tools that may have cache markers. It keeps the first marker, and
// has add sort each tool, whose JSON without its marker is raw.
func ReadMarkedTools(list string, add func(tools *AppTools, tool gjson.Result, raw string) error) (*AppTools, error) {
	given, err := ToolList(list)
	if err != nil {
		return nil, err
	}
	var e Editor
	tools := new(AppTools)
	for _, tool := range given {
		raw := tool.Raw
		if marker := tool.Get("cache_control"); marker.IsObject() {
			tools.CacheMarker, raw = cmp.Or(tools.CacheMarker, marker.Raw), e.Delete(raw, "cache_control")
		}
		if err := add(tools, tool, raw); err != nil {
			return nil, err
		}
	}
	return tools, e.Err()
}

// AddOther adds a tool that stays as it is. Its name may be empty.
func (t *AppTools) AddOther(name, raw string) {
	t.Others = append(t.Others, raw)
	deferred := gjson.Get(raw, "[defer_loading,function.defer_loading,tools.#(defer_loading==true).defer_loading]").Array()
	t.Defers = t.Defers || slices.ContainsFunc(deferred, gjson.Result.Bool) || strings.HasPrefix(gjson.Get(raw, "type").Str, "tool_search")
	if name != "" {
		t.OtherNames = append(t.OtherNames, name)
	}
}

// Written returns the app's own JSON for the function of this name. There is
// none for request_tools, since an app only registers a stand-in for it, and
// none at all if t is nil.
func (t *AppTools) Written(name string) (raw string, ok bool) {
	if t == nil || name == portable.RequestTools {
		return "", false
	}
	raw, ok = t.written[name]
	return raw, ok
}

// Kept returns [AppTools.Others], or nil if t is nil.
func (t *AppTools) Kept() []string {
	if t == nil {
		return nil
	}
	return t.Others
}
