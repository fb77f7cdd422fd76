package schema

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxReferenceChain bounds a chain of references, which may go round in a circle.
const maxReferenceChain = 32

// The keywords that hold subschemas, by the way in which they do.
var (
	holdsOne   = []string{"items", "additionalProperties", "propertyNames", "contains"}
	holdsList  = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	holdsNamed = []string{"properties", "patternProperties", "dependentSchemas"}
	// branchKeywords hold the schemas that apply to the same value.
	branchKeywords = []string{"allOf", "anyOf", "oneOf", "then", "else"}
)

func holdsSubschemas(m member) bool {
	return m.value.Type == gjson.JSON &&
		(slices.Contains(holdsOne, m.key) || slices.Contains(holdsList, m.key) || slices.Contains(holdsNamed, m.key))
}

// A graph reads a normalized schema with its references followed. It is not safe for concurrent use.
type graph struct {
	root    gjson.Result
	targets map[string]gjson.Result // by reference
	parsed  map[string]object       // by text
	// lost says that a reference could not be followed, and was taken to allow anything.
	lost bool
}

func newGraph(text string) *graph {
	g := &graph{root: gjson.Parse(text), targets: map[string]gjson.Result{}, parsed: map[string]object{}}
	g.targets["#"] = g.root
	for _, d := range members(g.members(g.root).get("$defs")) {
		g.targets["#/$defs/"+d.key] = d.value
	}
	return g
}

// members returns the keywords of v, which the caller must not change.
func (g *graph) members(v gjson.Result) object {
	o, known := g.parsed[v.Raw]
	if !known {
		o = members(v)
		g.parsed[v.Raw] = o
	}
	return o
}

// keywords returns the keywords of v together with those that it refers to, which the caller
// must not change. It also returns the text of the schema at which the references end.
func (g *graph) keywords(v gjson.Result) (o object, source string) {
	o, source = g.members(v), v.Raw
	for range maxReferenceChain {
		ref := o.get("$ref")
		if !ref.Exists() {
			return o, source
		}
		target, known := g.targets[ref.Str]
		if !known {
			target = resolve(g.root, ref.Str)
			g.targets[ref.Str] = target
		}
		g.lost = g.lost || !target.Exists()
		own, inherited := slices.Clone(o).without("$ref"), g.members(target)
		clashes := func(m member) bool {
			return holdsSubschemas(m) || m.key != "description" && m.key != "title" && inherited.get(m.key).Exists()
		}
		if slices.ContainsFunc(own, clashes) {
			parts := append(rawsOf(own.get("allOf")), `{"$ref":`+ref.Raw+`}`)
			return own.with("allOf", "["+strings.Join(parts, ",")+"]"), source
		}
		for _, m := range inherited {
			if !own.get(m.key).Exists() {
				own = append(own, m)
			}
		}
		o, source = own, target.Raw
	}
	g.lost = true
	return nil, source
}

func rawsOf(list gjson.Result) (raws []string) {
	for _, item := range list.Array() {
		raws = append(raws, item.Raw)
	}
	return raws
}

// within yields the keywords of each schema, and of all that these keywords lead to from it.
func (g *graph) within(schemas []gjson.Result, through []string) iter.Seq[object] {
	return func(yield func(object) bool) {
		seen := map[string]bool{}
		for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
			if seen[queue[0].Raw] {
				continue
			}
			seen[queue[0].Raw] = true
			o, _ := g.keywords(queue[0])
			if !yield(o) {
				return
			}
			for _, key := range through {
				queue = append(queue, o.get(key).Array()...)
			}
		}
	}
}

// at returns the schemas that describe the property at path.
func (g *graph) at(path, through []string) []gjson.Result {
	found := []gjson.Result{g.root}
	for _, name := range path {
		outer := found
		found = nil
		for o := range g.within(outer, through) {
			if property := g.members(o.get("properties")).get(name); property.Exists() {
				found = append(found, property)
			}
		}
	}
	return found
}

// arguments returns the names of the root's properties.
func (g *graph) arguments() (names []string) {
	for o := range g.within([]gjson.Result{g.root}, branchKeywords) {
		for _, property := range g.members(o.get("properties")) {
			names = append(names, property.key)
		}
	}
	return distinct(names)
}

// locate returns the paths that a name stands for. It is an argument, or a path with dots
// between its steps. If there is none, it is the same within any argument that has it.
func (g *graph) locate(name string, through []string) (paths [][]string) {
	steps := strings.SplitN(name, ".", plain.MaxDepth)
	for _, path := range [][]string{{name}, steps} {
		if g.at(path, through) != nil {
			return [][]string{path}
		}
	}
	for _, argument := range g.arguments() {
		if path := append([]string{argument}, steps...); g.at(path, through) != nil {
			paths = append(paths, path)
		}
	}
	return paths
}
