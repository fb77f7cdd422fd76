package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// maxOutlineNesting keeps an outline well within the nesting that providers take.
	maxOutlineNesting = 24
	// maxValueBytes is the longest value of a keyword that an outline always shows.
	maxValueBytes = 200
)

// leftOutOfOutlines are the keywords that cost more than they tell, and those that
// would turn a gap in an outline into a refusal.
var leftOutOfOutlines = []string{
	"title", "examples", "example", "definitions", "contentSchema", "dependencies",
	"not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems",
}

// An outline is one place of a schema as a model is shown it. It starts closed, with its type and
// little else, and has parts once it is opened. It allows all that the whole schema does.
type outline struct {
	keywords object
	source   string
	parent   *outline
	// keyword and name say where the parent holds it.
	keyword, name string
	required      bool
	// nesting counts the schemas above it.
	nesting int

	open, recursive bool
	parts           []*outline
}

// prose is the most bytes in the description of an argument, and in that of anything inside one.
type prose struct{ outer, inner int }

func (g *graph) outline(v gjson.Result, parent *outline, keyword, name string) *outline {
	o := &outline{parent: parent, keyword: keyword, name: name}
	o.keywords, o.source = g.keywords(v)
	o.open = !slices.ContainsFunc(o.keywords, func(m member) bool {
		return holdsSubschemas(m) && m.value.Raw != "{}" || m.key == "enum" && len(m.value.Raw) > maxValueBytes
	})
	if parent != nil {
		o.nesting = parent.nesting + 1
	}
	for above := parent; above != nil && !o.open; above = above.parent {
		o.recursive = o.recursive || above.source == o.source
	}
	return o
}

func (o *outline) canOpen() bool { return !o.open && !o.recursive && o.nesting < maxOutlineNesting }

// openUp gives o its parts. While allowance lasts it also opens those that describe
// the same value or its items, since only the properties within them tell a model anything.
func (g *graph) openUp(o *outline, allowance *int) {
	o.open = true
	required := o.keywords.get("required").Raw
	for _, m := range o.keywords {
		switch {
		case !holdsSubschemas(m):
		case slices.Contains(holdsOne, m.key):
			o.parts = append(o.parts, g.outline(m.value, o, m.key, ""))
		case slices.Contains(holdsList, m.key):
			for _, item := range m.value.Array() {
				o.parts = append(o.parts, g.outline(item, o, m.key, ""))
			}
		default:
			for _, named := range g.members(m.value) {
				part := g.outline(named.value, o, m.key, named.key)
				part.required = strings.Contains(required, `"`+named.key+`"`)
				o.parts = append(o.parts, part)
			}
		}
	}
	*allowance -= len(o.parts)
	for _, part := range o.parts {
		if part.keyword != "properties" && part.canOpen() && *allowance > 0 {
			g.openUp(part, allowance)
		}
	}
}

// closed appends the outlines at or below o that can be opened next.
func (o *outline) closed(found []*outline) []*outline {
	if o.canOpen() {
		return append(found, o)
	}
	for _, part := range o.parts {
		found = part.closed(found)
	}
	return found
}

func (o *outline) text(p prose) string {
	var w outlineWriter
	w.write(o, p, "")
	return w.out.String()
}

type outlineWriter struct{ normalizer }

// write writes o, with a note after its description.
func (w *outlineWriter) write(o *outline, p prose, note string) {
	if o.source == "false" {
		w.out.WriteString("false")
		return
	}
	w.out.WriteByte('{')
	start := w.out.Len()
	key := func(name string) { w.key(name, w.out.Len() == start) }
	if text := o.description(p, note); text != "" {
		key("description")
		w.out.WriteString(plain.JSON(text))
	}
	for _, m := range o.keywords {
		name := m.key
		if name == "oneOf" { // Alternatives with gaps may overlap.
			name = "anyOf"
		}
		switch {
		case name == "description", strings.HasPrefix(name, "$"), slices.Contains(leftOutOfOutlines, name):
		case m.key == "oneOf" && o.keywords.get("anyOf").Exists():
		case holdsSubschemas(m) && m.value.Raw != "{}":
			if o.open {
				key(name)
				w.writeParts(o, m.key, p)
			} else if name == "items" { // Providers insist on it.
				key(name)
				w.out.WriteString("{}")
			}
		case !o.open && (name == "required" || name == "additionalProperties"):
		case len(m.value.Raw) <= maxValueBytes || o.open && (name == "enum" || name == "required"):
			key(name)
			w.out.WriteString(m.value.Raw)
		}
	}
	w.out.WriteByte('}')
}

func (o *outline) description(p prose, note string) string {
	room, text := p.inner, ""
	if o.nesting <= 1 {
		room = p.outer
	}
	if room > 0 {
		text = plain.Short(o.keywords.get("description").Str, room)
	}
	if o.recursive {
		note = textRecursive
	} else if !o.open {
		note = textNotShown
	}
	if text == "" || note == "" {
		return cmp.Or(text, note)
	}
	return text + " " + note
}

func (w *outlineWriter) writeParts(o *outline, keyword string, p prose) {
	named := slices.Contains(holdsNamed, keyword)
	if named {
		w.out.WriteByte('{')
		defer w.out.WriteByte('}')
	} else if slices.Contains(holdsList, keyword) {
		w.out.WriteByte('[')
		defer w.out.WriteByte(']')
	}
	first := true
	for _, part := range o.parts {
		if part.keyword != keyword {
			continue
		}
		if named {
			w.key(part.name, first)
		} else if !first {
			w.out.WriteByte(',')
		}
		w.write(part, p, "")
		first = false
	}
}
