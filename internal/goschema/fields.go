package goschema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/invopop/jsonschema"
)

// A field is a struct field that encoding/json knows, its struct's own or an embedded struct's.
type field struct {
	Tags
	goType reflect.Type
	owner  reflect.Type // the struct that declares it
	index  []int
	path   []string // of Go names, through the embedded structs
	name   string   // in JSON
	// unreachable says that encoding/json would have to set an unexported pointer on the way.
	unreachable bool
}

// object describes a struct.
func (r *reflector) object(t reflect.Type) (*jsonschema.Schema, error) {
	fields, err := r.fields(field{goType: t}, nil)
	if err != nil {
		return nil, err
	}
	if len(r.path) > 0 && len(fields) == 0 && t.NumField() > 0 && !t.Field(0).IsExported() && !readsItself(t) {
		return nil, r.errorf("%s has no exported field and no UnmarshalText method, so it would always be empty", t)
	}
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for i := range fields { // a name keeps the place where it first appears
		candidate := &fields[i]
		f, err := winner(fields, candidate.name)
		if err != nil {
			return nil, r.errorf("%w", err)
		}
		if f.Hidden || f.path[len(f.path)-1] == validField && isNullable(t) && !readsItself(t) && !describesItself(t) { // rewrap sets the flag
			continue
		}
		if _, done := s.Properties.Get(f.name); !done {
			property, err := r.property(s, f)
			if err != nil {
				return nil, err
			}
			s.Properties.Set(f.name, property)
		}
		if !f.Optional && !candidate.Optional && !slices.Contains(s.Required, f.name) {
			s.Required = append(s.Required, f.name)
		}
	}
	return s, nil
}

// fields lists the fields of outer's struct in order, with those of embedded structs in their place.
func (r *reflector) fields(outer field, enclosing []reflect.Type) ([]field, error) {
	t := pointee(outer.goType)
	if slices.Contains(enclosing, t) {
		return nil, nil
	}
	fields := make([]field, 0, t.NumField())
	for i := range t.NumField() {
		declared := t.Field(i)
		embedsStruct := declared.Anonymous && pointee(declared.Type).Kind() == reflect.Struct
		if !declared.IsExported() && !embedsStruct || declared.Tag.Get("json") == "-" {
			continue
		}
		f := field{
			goType: declared.Type, owner: t, name: declared.Name,
			index:       slices.Concat(outer.index, declared.Index),
			path:        slices.Concat(outer.path, []string{declared.Name}),
			unreachable: outer.unreachable || !declared.IsExported() && declared.Type.Kind() == reflect.Pointer,
		}
		var err error
		if f.Tags, err = ParseTags(declared.Tag); err != nil {
			return nil, r.errorAt(f, err)
		}
		f.Hidden = f.Hidden || outer.Hidden
		switch {
		case embedsStruct && f.Name == "":
			inner, err := r.fields(f, append(enclosing, t))
			if err != nil {
				return nil, err
			}
			fields = append(fields, inner...)
			continue
		case f.inline:
			return nil, r.errorAt(f, fmt.Errorf("encoding/json ignores inline on the field %s; embed a struct without a name", declared.Name))
		case strings.ContainsFunc(f.Name, illegalInName):
			return nil, r.errorAt(f, fmt.Errorf("encoding/json ignores the name %q; use letters, digits and plain punctuation", f.Name))
		case f.Name != "":
			f.name = f.Name
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func illegalInName(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", c)
}

func (r *reflector) errorAt(f field, err error) error {
	return atField(strings.Join(slices.Concat(r.path, f.path), "."), err)
}

// winner returns the field that encoding/json fills for a name: the least
// deeply embedded, and among those the one that is named by its tag.
func winner(fields []field, name string) (*field, error) {
	rank := func(f *field) int {
		if f.Name == "" {
			return 2*len(f.index) + 1
		}
		return 2 * len(f.index)
	}
	var best, rival *field
	for i := range fields {
		switch f := &fields[i]; {
		case f.name != name:
		case best == nil || rank(f) < rank(best):
			best, rival = f, nil
		case rank(f) == rank(best):
			rival = f
		}
	}
	if rival != nil && (!best.Hidden || !rival.Hidden) {
		return nil, fmt.Errorf("the fields %s and %s are both named %q, so encoding/json would fill neither; rename one",
			strings.Join(best.path, "."), strings.Join(rival.path, "."), name)
	}
	return best, nil
}

// property describes a field of the object parent.
func (r *reflector) property(parent *jsonschema.Schema, f *field) (*jsonschema.Schema, error) {
	outerPath := r.path
	r.path = slices.Concat(r.path, f.path)
	defer func() { r.path = outerPath }()
	if f.unreachable {
		return nil, r.errorf("encoding/json cannot set an embedded pointer to an unexported struct; embed the struct itself")
	}

	t, methods := f.goType, reflect.New(f.owner).Interface()
	r.askedMethods = r.askedMethods || reads[fieldAliaser](f.owner) || reads[fieldDocGiver](f.owner)
	if aliaser, ok := methods.(fieldAliaser); ok && aliaser.JSONSchemaProperty(f.name) != nil {
		t = reflect.TypeOf(aliaser.JSONSchemaProperty(f.name))
	}
	if t.Kind() == reflect.Struct && t.Name() == "" && readsItself(t) {
		return nil, r.errorf("encoding/json ignores the methods that a struct without a name embeds; give the type a name")
	}
	s, err := r.describe(t)
	if err != nil && f.statesType() && reads[json.Unmarshaler](pointee(t)) { // its Go shape does not matter
		s, err = &jsonschema.Schema{}, nil
		r.uses = append(r.uses, use{path: r.here(), goType: pointee(t), schema: s})
	}
	if err != nil {
		return nil, err
	}
	u := &r.uses[len(r.uses)-1]
	if t != f.goType {
		u.goType, u.jsonType = pointee(f.goType), jsonType(pointee(f.goType))
	}
	if f.Quoted && isQuotable(f.goType) {
		if err := quote(u); err != nil {
			return nil, r.errorf("%w", err)
		}
	}
	if err := f.apply(s, parent, f.name); err != nil {
		return nil, r.errorf("%w", err)
	}
	u.guessed = u.guessed && !f.statesType()
	if docs, ok := methods.(fieldDocGiver); ok {
		s.Description = docs.GetFieldDocString(f.path[len(f.path)-1])
	}
	if f.goType.Kind() == reflect.Struct {
		r.structs = append(r.structs, s)
	}
	if f.nullable || isNullable(pointee(t)) && !describesItself(pointee(t)) && s.Type != "" {
		return &jsonschema.Schema{OneOf: []*jsonschema.Schema{s, {Type: "null"}}}, nil
	}
	return s, nil
}

// implyDefaults gives the default {} to each struct field that has defaults
// inside, so that they apply when it is left out. It reports whether there was one.
func (r *reflector) implyDefaults() (found bool) {
	for changed := true; changed; {
		changed = false
		for _, s := range r.structs {
			if s.Default == nil && r.hasDefaults(s) {
				s.Default, changed, found = struct{}{}, true, true
			}
		}
	}
	return found
}

func (r *reflector) hasDefaults(object *jsonschema.Schema) bool {
	for p := r.resolved(object).Properties.Oldest(); p != nil; p = p.Next() {
		if p.Value.Default != nil || len(p.Value.OneOf) == 2 && p.Value.OneOf[0].Default != nil {
			return true
		}
	}
	return false
}
