package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// minArguments is how many arguments are named whatever the budget.
	minArguments = 64
	// minPartBytes is about the least that one part of an outline takes.
	minPartBytes = 16
)

// proseLevels go from all descriptions to none. Prose gives way before structure does,
// since a model cannot guess the name of a field.
var proseLevels = []prose{{4000, 4000}, {400, 160}, {200, 60}, {200, 0}, {120, 0}, {80, 0}, {40, 0}, {0, 0}}

// PrepareWithin is [Prepare] with a Wire of at most budget bytes, and reports whether it had to be
// shortened. Its description then ends with note. A shortened schema is compiled at its first call.
func PrepareWithin(raw string, budget int, note string) (s *Schema, shortened bool, err error) {
	if len(raw) > budget {
		if s, err = PrepareHidden(raw); err != nil {
			return nil, false, err
		}
		shortened = len(s.full) > budget
	}
	if !shortened {
		s, err = Prepare(raw)
		return s, false, err
	}
	g := s.graph()
	root := g.outline(g.root, nil, "", "")
	g.openUp(root, new(0))
	root.dropArguments(budget - len(plain.JSON(note)) - len(`"description":,`))
	if s.Wire = g.shorten(root, budget, note); g.lost { // The compiler knows more kinds of reference, and which are broken.
		_, err = s.validator()
	}
	return s, true, err
}

func (s *Schema) graph() *graph { return newGraph(flatten(gjson.Parse(s.full))) }

// dropArguments leaves out the last optional arguments of a root whose bare arguments are over budget.
func (o *outline) dropArguments(budget int) {
	excess := len(o.text(prose{})) - budget
	for i := len(o.parts) - 1; i >= minArguments && excess > 0; i-- {
		if part := o.parts[i]; part.keyword == "properties" && !part.required {
			excess -= len(`"":,`) + len(part.name) + len(part.text(prose{}))
			o.parts = slices.Delete(o.parts, i, i+1)
			o.keywords = slices.Clone(o.keywords).without("additionalProperties")
		}
	}
}

// shorten opens what fits below an open root, and then writes it with the most prose that fits.
func (g *graph) shorten(root *outline, budget int, note string) string {
	richest := func(levels []prose, room int) (p prose, text string) {
		for _, p = range levels {
			var w outlineWriter
			w.write(root, p, note)
			if text = w.out.String(); len(text) <= room {
				break
			}
		}
		return p, text
	}
	// The arguments' own descriptions get a share before anything inside them does.
	reserved, text := richest(proseLevels[slices.Index(proseLevels, prose{120, 0}):], budget*3/4)
	room := budget - len(text)
	for level := root.closed(nil); len(level) > 0 && room > 0; {
		var below []*outline
		// A place whose alternatives do not all fit may still show which there are.
		for _, allowance := range []int{room / minPartBytes, 0} {
			var opened []*outline
			opened, level, room = g.openCheapest(level, allowance, room, reserved)
			for _, o := range opened {
				below = o.closed(below)
			}
		}
		level = below
	}
	_, text = richest(proseLevels, budget)
	return text
}

// openCheapest opens the outlines that fit in room: the required ones first, and then the smallest.
func (g *graph) openCheapest(closed []*outline, allowance, room int, p prose) (opened, rest []*outline, roomLeft int) {
	cost := make(map[*outline]int, len(closed))
	for _, o := range closed {
		before := len(o.text(p))
		g.openUp(o, new(allowance))
		cost[o] = len(o.text(p)) - before
	}
	optionalLast := func(o *outline) int {
		if o.required {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(closed, func(a, b *outline) int { return cmp.Or(optionalLast(a)-optionalLast(b), cost[a]-cost[b]) })
	for _, o := range closed {
		if cost[o] <= room {
			room, opened = room-cost[o], append(opened, o)
		} else {
			o.open, o.parts, rest = false, nil, append(rest, o)
		}
	}
	return opened, rest, room
}

// part returns the outline of a value that these schemas describe. Its own fields are named whatever the budget.
func (g *graph) part(schemas []gjson.Result, budget int) string {
	var forms []string
	for _, s := range schemas {
		forms = append(forms, s.Raw)
	}
	whole := schemas[0]
	if forms = distinct(forms); len(forms) > 1 {
		whole = gjson.Parse(`{"anyOf":[` + strings.Join(forms, ",") + `]}`)
	}
	root := g.outline(whole, nil, "", "")
	g.openUp(root, new(MaxSubschemas))
	return g.shorten(root, budget, "")
}

// A Detail is the schema of one argument, or of a field within one.
type Detail struct{ Path, Schema string }

// Details returns, in about budget bytes, the parts that names stand for and that Wire does not show
// in full. A name is an argument or a path with dots, which passes through lists and maps.
// It also returns the arguments that Wire does not name.
func (s *Schema) Details(names []string, budget int) (details []Detail, unnamed []string) {
	g, through := s.graph(), append([]string{"items", "prefixItems", "additionalProperties"}, branchKeywords...)
	var paths [][]string
	for _, name := range distinct(names) {
		paths = append(paths, g.locate(name, through)...)
	}
	for room := budget; len(paths) > 0 && room > 0; paths = paths[1:] {
		if part := g.part(g.at(paths[0], through), room/len(paths)); !strings.Contains(s.Wire, part) {
			details, room = append(details, Detail{strings.Join(paths[0], "."), part}), room-len(part)
		}
	}
	shown := members(gjson.Get(s.Wire, "properties"))
	return details, slices.DeleteFunc(g.arguments(), func(name string) bool { return shown.get(name).Exists() })
}
