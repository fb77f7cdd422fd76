package schema

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A Place is where a schema has a property.
type Place struct {
	Path []string
	// Alone says that the objects around it require nothing else, so they can be made for it.
	Alone bool
	// NoText says that its schema names types, and that string is not one of them.
	NoText bool
}

// Places returns where a valid schema has the property that name stands for. The name is an
// argument or a path with dots, at the root or else within an argument that is an object.
func Places(raw, name string) (places []Place) {
	n, err := normalize(raw)
	if err != nil {
		return nil
	}
	g := newGraph(n.out.String())
	for _, path := range g.locate(name, branchKeywords) {
		places = append(places, g.place(path))
	}
	return places
}

// Without returns raw without the properties at these places.
func Without(raw string, places []Place) (string, error) {
	n, err := normalize(raw)
	if err != nil {
		return "", err
	}
	g := newGraph(n.out.String())
	for _, place := range places {
		r := remover{graph: g}
		g = newGraph(r.without(g.root, place.Path))
		if r.visits > MaxSubschemas {
			return "", fmt.Errorf("schema has more alternatives around %q than the limit of %d", place.Path, MaxSubschemas)
		}
	}
	return g.withoutUnusedDefinitions(), nil
}

func (g *graph) place(path []string) Place {
	p := Place{Path: path, Alone: true}
	for i := 1; i < len(path); i++ {
		for o := range g.within(g.at(path[:i], branchKeywords), branchKeywords) {
			p.Alone = p.Alone && !slices.ContainsFunc(o.get("required").Array(), func(name gjson.Result) bool { return name.Str != path[i] })
		}
	}
	var types string
	for o := range g.within(g.at(path, branchKeywords), branchKeywords) {
		types += o.get("type").Raw
	}
	p.NoText = types != "" && !strings.Contains(types, `"string"`)
	return p
}

type remover struct {
	*graph
	visits int
}

// without returns v without the property at path. What v refers to is copied if it must change,
// since other parts may share it.
func (r *remover) without(v gjson.Result, path []string) string {
	if r.visits++; r.visits > MaxSubschemas {
		return v.Raw
	}
	before, _ := r.keywords(v)
	o := slices.Clone(before)
	if properties := members(o.get("properties")); properties.get(path[0]).Exists() {
		if len(path) == 1 {
			properties = properties.without(path[0])
		} else {
			properties = properties.with(path[0], r.without(properties.get(path[0]), path[1:]))
		}
		o = o.with("properties", properties.String())
	}
	if required := o.get("required"); required.Exists() && len(path) == 1 {
		names := slices.DeleteFunc(required.Array(), func(name gjson.Result) bool { return name.Str == path[0] })
		var raws []string
		for _, name := range names {
			raws = append(raws, name.Raw)
		}
		o = o.with("required", "["+strings.Join(raws, ",")+"]")
	}
	for _, key := range branchKeywords {
		var branches []string
		for _, branch := range o.get(key).Array() {
			branches = append(branches, r.without(branch, path))
		}
		if text := strings.Join(branches, ","); o.get(key).IsArray() {
			o = o.with(key, "["+text+"]")
		} else if text != "" {
			o = o.with(key, text)
		}
	}
	if o.String() == before.String() {
		return v.Raw
	}
	// The property may have been all that told two alternatives apart.
	if choices := o.get("oneOf"); choices.Raw != before.get("oneOf").Raw && !o.get("anyOf").Exists() {
		o = o.without("oneOf").with("anyOf", choices.Raw)
	}
	return o.String()
}

var definitionReference = lazy.Regexp(`"\$ref":("#/(?:\$|%24)?(?:defs|definitions)/[^"/]*)`)

// withoutUnusedDefinitions returns the root without the definitions that nothing refers to,
// which would still show a property that was taken out of their copies.
func (g *graph) withoutUnusedDefinitions() string {
	if strings.Contains(g.root.Raw, `"$id":`) || strings.Contains(g.root.Raw, `nchor":`) {
		return g.root.Raw // Definitions may be referred to by other names.
	}
	root := members(g.root)
	used := map[string]bool{}
	for queue := []string{slices.Clone(root).without("$defs").without("definitions").String()}; len(queue) > 0; queue = queue[1:] {
		for _, match := range definitionReference().FindAllStringSubmatch(queue[0], -1) {
			ref := gjson.Parse(match[1] + `"`).Str
			name, _ := url.PathUnescape(ref[strings.LastIndexByte(ref, '/')+1:])
			if name = pointerEscapes.Replace(name); !used[name] {
				used[name], queue = true, append(queue, resolve(g.root, ref).Raw)
			}
		}
	}
	for _, key := range []string{"$defs", "definitions"} {
		if kept := slices.DeleteFunc(members(root.get(key)), func(m member) bool { return !used[m.key] }); len(kept) > 0 {
			root = root.with(key, kept.String())
		} else {
			root = root.without(key)
		}
	}
	return root.String()
}
