package fit

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// An object is a JSON object whose members keep their order.
type object []member

type member struct{ key, raw string }

func objectOf(raw string) object {
	var o object
	if v := gjson.Parse(raw); v.IsObject() {
		for key, value := range v.ForEach {
			o = append(o, member{key.Str, value.Raw})
		}
	}
	return o
}

func (o object) get(key string) string {
	if i := o.index(key); i >= 0 {
		return o[i].raw
	}
	return ""
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o object) with(key, raw string) object {
	if i := o.index(key); i >= 0 {
		o[i].raw = raw
		return o
	}
	return append(o, member{key, raw})
}

func (o object) without(keys ...string) object {
	return slices.DeleteFunc(o, func(m member) bool { return slices.Contains(keys, m.key) })
}

// withNote adds a sentence to a schema's description.
func (o object) withNote(note string) object {
	description := gjson.Parse(o.get("description")).Str
	return o.with("description", plain.JSON(strings.TrimSpace(description+" "+note)))
}

func (o object) String() string {
	members := make([]string, len(o))
	for i, m := range o {
		members[i] = plain.JSON(m.key) + ":" + m.raw
	}
	return "{" + strings.Join(members, ",") + "}"
}

// The keywords whose value is a list of schemas, an object of schemas, and data.
// Any other object is taken for a schema, since a $ref can point to it.
var (
	holdsList  = []string{"anyOf", "oneOf", "allOf", "prefixItems"}
	holdsNamed = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	holdsData  = []string{"const", "default", "example", "dependentRequired"}
)

// rewrite applies change to schema and to every schema inside it, innermost
// first. change also gets the schema as it was. Whatever it leaves alone keeps its bytes.
func rewrite(schema string, change func(o, before object) object) string {
	before := objectOf(schema)
	o := slices.Clone(before)
	for i, m := range o {
		switch {
		case slices.Contains(holdsList, m.key) && strings.HasPrefix(m.raw, "["):
			o[i].raw = mapList(m.raw, func(v gjson.Result) string { return rewrite(v.Raw, change) })
		case slices.Contains(holdsNamed, m.key):
			named, changed := objectOf(m.raw), false
			for j, sub := range named {
				named[j].raw = rewrite(sub.raw, change)
				changed = changed || named[j].raw != sub.raw
			}
			if changed {
				o[i].raw = named.String()
			}
		case strings.HasPrefix(m.raw, "{") && !slices.Contains(holdsData, m.key):
			o[i].raw = rewrite(m.raw, change)
		}
	}
	if o = change(o, before); slices.Equal(o, before) {
		return schema
	}
	return o.String()
}

// mapList returns a JSON array with each element replaced by what change returns for it.
func mapList(list string, change func(gjson.Result) string) string {
	var elements []string
	for _, v := range gjson.Parse(list).Array() {
		elements = append(elements, change(v))
	}
	return "[" + strings.Join(elements, ",") + "]"
}
