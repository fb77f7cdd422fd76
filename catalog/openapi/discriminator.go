package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A discriminator is the property whose value says which of several schemas an object has.
type discriminator struct {
	property string
	// values are those that its mapping gives, by the reference to their schema.
	values map[string][]string
}

// discriminatorIn returns the discriminator of a schema, or nil.
func (d *document) discriminatorIn(declared gjson.Result) *discriminator {
	dis := &discriminator{cmp.Or(declared.Str, declared.Get("propertyName").Str), map[string][]string{}} // Swagger gives only the name.
	if dis.property == "" {
		return nil
	}
	for value, target := range objectOrEmpty(declared.Get("mapping")).ForEach {
		ref := target.Str
		if _, err := d.lookup(ref); err != nil { // It is the name of a schema.
			ref = d.schemasPointer() + "/" + ref
		}
		dis.values[ref] = append(dis.values[ref], value.Str)
	}
	return dis
}

func objectOrEmpty(value gjson.Result) gjson.Result {
	if !value.IsObject() {
		return gjson.Result{}
	}
	return value
}

func (d *document) schemasPointer() string {
	if d.swagger {
		return "#/definitions"
	}
	return "#/components/schemas"
}

// valuesFor returns, as JSON, the values that stand for a loaded schema: those in the mapping, or else
// its name. Many documents instead list the values in the schema itself, and that list has the last word.
func (dis *discriminator) valuesFor(target *schema) (values []string) {
	names := dis.values[target.ref]
	if names == nil {
		names = []string{cmp.Or(target.source.Get("x-discriminator-value").Str, target.source.Get("x-ms-discriminator-value").Str, target.name())}
	}
	var listed []gjson.Result
	if p := target.property(dis.property); p != nil && p.load() == nil {
		enum, _ := p.keyword("enum")
		only, _ := p.keyword("const")
		listed = gjson.Parse(cmp.Or(enum.value, "["+only.value+"]")).Array()
	}
	for _, value := range listed {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, value.String()) }) {
			values = append(values, value.Raw)
		}
	}
	if values == nil {
		for _, value := range listed {
			values = append(values, value.Raw)
		}
	}
	if values == nil {
		for _, name := range names {
			values = append(values, plain.JSON(name))
		}
	}
	return values
}

// choices returns the alternatives of a oneOf or anyOf, each with the values of the discriminator that choose it.
func (dis *discriminator) choices(d *document, alternatives gjson.Result) (all []property) {
	for _, alternative := range alternatives.Array() {
		choice := d.schemaOf(alternative)
		if ref := alternative.Get("$ref").Str; ref != "" {
			target := d.schemaAt(ref)
			choice = &schema{doc: d, parents: []*schema{target}, choiceOf: target}
			choice.finish = func() { choice.restrict(dis.property, dis.valuesFor(target)) }
		}
		all = append(all, property{schema: choice})
	}
	return all
}

// restrict makes a property of a loaded schema required, with these values and no others.
func (s *schema) restrict(name string, values []string) {
	restricted := &schema{doc: s.doc, loaded: true, keywords: []keyword{{name: "enum", value: "[" + strings.Join(values, ",") + "]"}}}
	if declared := s.property(name); declared != nil && declared.load() == nil {
		restricted.description, restricted.readOnly = declared.description, declared.readOnly
		if values[0][0] == '"' && !declared.is("string") && declared.types != nil { // A mapping has only text.
			restricted.keywords = declared.keywords
		}
		restricted.types = declared.types
	}
	s.setProperty(name, restricted)
	s.required = union(s.required, []string{name})
}

// usedAt returns the schema of a value that a reference describes. If the target has a discriminator and others
// inherit from it, the value may be any of them, so it has their properties too.
func (d *document) usedAt(ref string) *schema {
	base := d.schemaAt(ref)
	if base.used != nil {
		return base.used
	}
	base.used = base
	if !strings.Contains(base.source.Raw, `"discriminator":`) {
		return base
	}
	o := objectOf(base.source)
	dis := d.discriminatorIn(o["discriminator"])
	if dis == nil || o["oneOf"].Exists() || o["anyOf"].Exists() {
		return base
	}
	subtypes := union(slices.Sorted(maps.Keys(dis.values)), d.heirsOf(ref))
	if len(subtypes) > 0 {
		wide := &schema{doc: d, ref: ref, parents: []*schema{base}}
		wide.finish = func() { wide.widen(base, dis, subtypes) }
		base.used = wide
	}
	return base.used
}

// heirsOf returns the references to the schemas that inherit from one, at any remove.
// They are looked for among the document's own, and beside that one in its file.
func (d *document) heirsOf(ref string) []string {
	d.noteHeirsIn(d.schemasPointer())
	if strings.Contains(ref, "#/") {
		d.noteHeirsIn(ref[:strings.LastIndex(ref, "/")])
	}
	all, seen := []string{ref}, map[string]bool{ref: true}
	for i := 0; i < len(all); i++ {
		for _, heir := range d.heirs[all[i]] {
			if !seen[heir] {
				all, seen[heir] = append(all, heir), true
			}
		}
	}
	return all[1:]
}

// noteHeirsIn reads, once, what each schema in a list of them inherits from.
func (d *document) noteHeirsIn(list string) {
	if d.searchedForHeirs[list] {
		return
	}
	d.searchedForHeirs[list] = true
	named, _ := d.lookup(list)
	for name, declared := range objectOrEmpty(named).ForEach {
		for _, parent := range declared.Get("allOf.#.$ref").Array() {
			d.heirs[parent.Str] = append(d.heirs[parent.Str], list+"/"+name.Str)
		}
	}
}

// widen gives s, which has inherited base, the properties of its subtypes, and says when each applies.
// One object is shorter than a choice among them, and easier on a model.
func (s *schema) widen(base *schema, dis *discriminator, subtypes []string) {
	type addition struct {
		forms              []property
		allowed, requiring []string
	}
	var values, names []string
	if len(dis.values) == 0 {
		values = dis.valuesFor(base)
	}
	added := map[string]*addition{}
	for _, ref := range subtypes {
		subtype := s.doc.schemaAt(ref)
		if subtype.load() != nil {
			continue
		}
		own := dis.valuesFor(subtype)
		values = union(values, own)
		for _, p := range subtype.properties {
			if p.name == dis.property || base.property(p.name) != nil {
				continue
			}
			if added[p.name] == nil {
				added[p.name], names = new(addition), append(names, p.name)
			}
			a := added[p.name]
			if !slices.ContainsFunc(a.forms, func(form property) bool { return form.schema.sameAs(p.schema) }) {
				a.forms = append(a.forms, property{schema: p.schema})
			}
			if a.allowed = union(a.allowed, own); slices.Contains(subtype.required, p.name) {
				a.requiring = union(a.requiring, own)
			}
		}
	}
	if values == nil {
		return
	}
	s.restrict(dis.property, values)
	for _, name := range names {
		a := added[name]
		form, note := a.forms[0].schema, textOnlyIf
		if len(a.forms) > 1 {
			form = &schema{doc: s.doc, loaded: true, keywords: []keyword{{name: "anyOf", subschemas: a.forms}}}
		}
		if len(a.requiring) == len(a.allowed) {
			note = textRequiredIf
		}
		s.properties = append(s.properties, property{name, form.noted(fmt.Sprintf(note, dis.property, strings.Join(a.allowed, " or ")))})
	}
}

func (s *schema) sameAs(other *schema) bool {
	return s == other || s.source.Exists() && s.source.Raw == other.source.Raw
}
