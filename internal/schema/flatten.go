package schema

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// refusedAtRoot are the keywords that providers reject at a schema's root.
var refusedAtRoot = []string{"oneOf", "anyOf", "allOf", "$ref", "not", "if", "then", "else", "enum", "const"}

// flatten returns root without the keywords that providers reject there. The
// properties of its branches move up, so that the model still sees them.
func flatten(root gjson.Result) string {
	o := members(root)
	refused := func(m member) bool { return slices.Contains(refusedAtRoot, m.key) }
	if !slices.ContainsFunc(o, refused) {
		return root.Raw
	}
	f := flattener{root: root, forms: map[string][]string{}, seen: map[string]bool{}}
	f.add(root, true)

	var properties object
	for _, name := range f.names {
		forms := distinct(f.forms[name])
		raw := forms[0]
		if len(forms) > 1 {
			raw = `{"anyOf":[` + strings.Join(forms, ",") + `]}`
		}
		properties = append(properties, member{name, gjson.Parse(raw)})
	}
	o = slices.DeleteFunc(o, refused).with("properties", properties.String())
	if len(f.required) > 0 {
		o = o.with("required", plain.JSON(distinct(f.required)))
	}
	return keepTargets(o, root)
}

// keepTargets writes o. Where a reference points into a branch that has left
// the root, as zod's do, the branches stay on under $defs.
func keepTargets(o object, root gjson.Result) string {
	var moves []string
	for _, key := range []string{"oneOf", "anyOf", "allOf"} {
		if ref := `"$ref":"#/` + key + `/`; strings.Contains(root.Raw, ref) {
			o = o.with("$defs", members(o.get("$defs")).with("root_"+key, `{"`+key+`":`+root.Get(key).Raw+`}`).String())
			moves = append(moves, ref, `"$ref":"#/$defs/root_`+key+`/`+key+`/`)
		}
	}
	return strings.NewReplacer(moves...).Replace(o.String())
}

type flattener struct {
	root     gjson.Result
	names    []string
	forms    map[string][]string // each property's schemas
	required []string
	seen     map[string]bool // references
}

// add gathers the properties of a branch. always says that every value must match it.
func (f *flattener) add(branch gjson.Result, always bool) {
	o := members(branch)
	for _, p := range members(o.get("properties")) {
		if f.forms[p.key] == nil {
			f.names = append(f.names, p.key)
		}
		f.forms[p.key] = append(f.forms[p.key], p.value.Raw)
	}
	if always {
		for _, name := range o.get("required").Array() {
			f.required = append(f.required, name.Str)
		}
	}
	if ref := o.get("$ref").Str; ref != "" && !f.seen[ref] {
		f.seen[ref] = true
		f.add(resolve(f.root, ref), always)
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf", "then", "else"} {
		for _, inner := range o.get(key).Array() {
			f.add(inner, always && key == "allOf")
		}
	}
}

func (o object) String() string {
	var n normalizer
	n.out.WriteByte('{')
	for i, m := range o {
		n.key(m.key, i == 0)
		n.out.WriteString(m.value.Raw)
	}
	n.out.WriteByte('}')
	return n.out.String()
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve follows a reference of the form "#/a/b". Any other gives nothing.
func resolve(root gjson.Result, ref string) gjson.Result {
	pointer, local := strings.CutPrefix(ref, "#/")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return gjson.Result{}
	}
	for step := range strings.SplitSeq(pointer, "/") {
		root = root.Get(gjson.Escape(pointerEscapes.Replace(step)))
	}
	return root
}
