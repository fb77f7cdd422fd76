package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A bodyKind is a way to write a request body. Of several that an operation takes, the lowest is used.
type bodyKind int

const (
	bodyJSON bodyKind = iota
	bodyForm
	bodyMultipart
	bodyText
	bodyBytes
)

const (
	mediaJSON      = "application/json"
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
	mediaBytes     = "application/octet-stream"
)

// A body says how arguments become a request's body.
type body struct {
	kind      bodyKind
	mediaType string
	required  bool
	// argument holds the whole body. If it is empty, each of members is an argument.
	argument string
	members  []member
	// credentials are the arguments that are the app's to supply.
	credentials []string
	// fields are the declared fields of a form, by name.
	fields map[string]field
}

// A member is a property of the body that the model sees as an argument of its own.
type member struct{ argument, name string }

// A field says how one field of a form is written.
type field struct {
	parameter
	// styled says that the document gives a style. Without one, an object is sent as JSON.
	styled      bool
	contentType string
	isFile      bool
}

// A content is a request body as the document declares it.
type content struct {
	mediaType, description string
	required               bool
	schema                 *schema
	encodings              map[string]object
}

// essence returns a media type without its parameters.
func essence(mediaType string) string {
	name, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func isJSON(mediaType string) bool {
	name := essence(mediaType)
	return strings.HasSuffix(name, "/json") || strings.HasSuffix(name, "+json")
}

func kindOf(mediaType string) bodyKind {
	switch name := essence(mediaType); {
	case isJSON(name) || name == "*/*":
		return bodyJSON
	case name == mediaForm:
		return bodyForm
	case name == mediaMultipart:
		return bodyMultipart
	case strings.HasPrefix(name, "text/"):
		return bodyText
	}
	return bodyBytes
}

// easiest returns the media type that a model can best fill in, or fallback if there is none.
func easiest(mediaTypes []string, fallback string) string {
	if len(mediaTypes) == 0 {
		return fallback
	}
	return slices.MinFunc(mediaTypes, func(a, b string) int { return cmp.Compare(kindOf(a), kindOf(b)) })
}

// body declares the arguments of the operation's body, and returns how to write it.
// swaggerParameters are the parameters that are in "body" or "formData".
func (op *operation) body(swaggerParameters []object, api *client, arguments *arguments) (*body, error) {
	c, err := op.content()
	if len(swaggerParameters) > 0 {
		c, err = op.swaggerContent(swaggerParameters, api)
	}
	if c == nil || err != nil {
		return nil, err
	}
	if err := c.schema.load(); err != nil {
		return nil, err
	}
	b := &body{kind: kindOf(c.mediaType), mediaType: strings.Clone(c.mediaType), required: c.required}
	if _, _, err := mime.ParseMediaType(b.mediaType); err != nil || !isHeaderValue(b.mediaType) {
		return nil, fmt.Errorf("%q is not a media type", plain.Cut(b.mediaType, 100))
	}
	switch wildcard := strings.Contains(b.mediaType, "*"); {
	case b.kind == bodyJSON && wildcard && c.schema.isBinary():
		b.kind = bodyBytes
	case b.kind == bodyJSON && wildcard:
		b.mediaType = mediaJSON
	case b.kind == bodyText && wildcard:
		b.mediaType = "text/plain"
	}
	switch b.kind {
	case bodyText, bodyBytes:
		return b, b.declareRaw(c, arguments)
	case bodyForm, bodyMultipart:
		if err := b.readFields(c); err != nil {
			return nil, err
		}
	case bodyJSON:
	}
	if err := b.declare(c, arguments); err != nil {
		return nil, err
	}
	b.credentials = api.credentialFields(b, c.schema)
	return b, nil
}

func (op *operation) content() (*content, error) {
	declared, err := op.doc.resolve(op.own["requestBody"])
	if err != nil {
		return nil, err
	}
	var offered []string
	for mediaType := range declared["content"].ForEach {
		offered = append(offered, mediaType.Str)
	}
	if len(offered) == 0 {
		return nil, nil
	}
	c := &content{
		mediaType: easiest(offered, ""), description: declared["description"].Str,
		required: declared.flag("required"), encodings: map[string]object{},
	}
	chosen, err := op.doc.resolve(objectOf(declared["content"])[c.mediaType])
	c.schema = op.doc.schemaOf(chosen["schema"])
	for name, encoding := range objectOf(chosen["encoding"]) {
		c.encodings[name] = objectOf(encoding)
	}
	return c, err
}

func (op *operation) swaggerContent(parameters []object, api *client) (*content, error) {
	consumes := op.swaggerMediaTypes("consumes")
	if slices.ContainsFunc(parameters, func(o object) bool { return o["in"].Str == "body" }) {
		if len(parameters) > 1 {
			return nil, errors.New("a body parameter cannot stand beside another, or beside a form")
		}
		o := parameters[0]
		return &content{
			mediaType: easiest(consumes, mediaJSON), description: o["description"].Str,
			required: o.flag("required"), schema: op.doc.schemaOf(o["schema"]),
		}, nil
	}
	forms := slices.DeleteFunc(consumes, func(t string) bool { return kindOf(t) != bodyForm && kindOf(t) != bodyMultipart })
	form := &schema{doc: op.doc, loaded: true, types: []string{"object"}}
	c := &content{mediaType: easiest(forms, mediaForm), schema: form, encodings: map[string]object{}}
	for _, o := range parameters {
		name := o.text("name")
		if api.withholds(inQuery, name) {
			continue
		}
		form.properties = append(form.properties, property{name, op.doc.parameterSchema(o).described(o["description"].Str)})
		c.encodings[name] = o
		if o.flag("required") {
			form.required, c.required = append(form.required, name), true
		}
		if o["type"].Str == "file" {
			c.mediaType = mediaMultipart
		}
	}
	return c, nil
}

// readFields notes how each field of a form is written, and tells the model how to give a file.
func (b *body) readFields(c *content) error {
	b.fields = map[string]field{}
	form := *c.schema // A copy, since other operations may share the schema.
	if form.types == nil {
		form.types = []string{"object"}
	} else if !form.is("object") {
		return errors.New("a form must be an object")
	}
	form.properties, form.alias, c.schema = slices.Clone(form.properties), nil, &form
	for i, p := range form.properties {
		name, encoding := strings.Clone(p.name), c.encodings[p.name]
		style, err := form.doc.serialization(name, inQuery, encoding)
		if err := cmp.Or(err, p.schema.load()); err != nil {
			return fmt.Errorf("field %q: %w", plain.Cut(name, 100), err)
		}
		f := field{parameter: style, styled: form.doc.swagger || encoding["style"].Exists() || encoding["explode"].Exists()}
		f.contentType, _, _ = strings.Cut(encoding.text("contentType"), ",")
		if !isHeaderValue(f.contentType) {
			return fmt.Errorf("field %q: its content type is not a media type", plain.Cut(name, 100))
		}
		items, isList := p.schema.keyword("items")
		isList = isList && items.subschemas != nil && items.subschemas[0].schema.load() == nil
		if b.kind == bodyMultipart && (p.schema.isBinary() || isList && items.subschemas[0].schema.isBinary()) {
			f.isFile = true
			form.properties[i].schema = asFile(p.schema)
		}
		b.fields[name] = f
	}
	return nil
}

// asFile returns a loaded schema with a description that says how to give a file.
func asFile(s *schema) *schema { return s.described(textFile + " " + s.description) }

// declareRaw makes a body that is neither JSON nor a form one string argument.
func (b *body) declareRaw(c *content, arguments *arguments) error {
	s := c.schema
	if s.is("object") || s.is("array") || len(s.properties) > 0 {
		return fmt.Errorf("a structure cannot be written as %q, only as JSON or a form", plain.Cut(b.mediaType, 100))
	}
	s = &schema{doc: s.doc, parents: []*schema{s}, description: c.description}
	if c.schema.types == nil {
		s.types = []string{"string"}
	}
	if err := s.load(); err != nil {
		return err
	}
	if b.kind == bodyBytes && (s.isBinary() || c.schema.types == nil) {
		s = asFile(s)
	} else {
		b.kind = bodyText
	}
	b.argument = arguments.add("body", "request", s, b.required)
	return nil
}

// declare makes each property of a plain object an argument, which is easier on
// a model. Any other body is the one argument "body", so that no rule of it is lost.
func (b *body) declare(c *content, arguments *arguments) error {
	properties, required, err := c.schema.writable()
	if err != nil {
		return err
	}
	if !c.schema.isPlainObject() || !b.required && len(required) > 0 {
		b.argument = arguments.add("body", "request", c.schema.described(c.description), b.required)
		return nil
	}
	isRequired := setOf(required)
	for _, p := range properties {
		b.members = append(b.members, member{arguments.add(p.name, "body", p.schema, isRequired[p.name]), strings.Clone(p.name)})
	}
	return nil
}

// isPlainObject reports whether a loaded schema says no more than which properties an object has.
func (s *schema) isPlainObject() bool {
	declared := map[string]bool{}
	for _, p := range s.properties {
		declared[p.name] = true
	}
	return len(declared) > 0 && (s.types == nil || s.is("object")) &&
		!slices.ContainsFunc(s.required, func(name string) bool { return !declared[name] }) &&
		!slices.ContainsFunc(s.keywords, func(k keyword) bool {
			closes := k.value == "false" && (k.name == "additionalProperties" || k.name == "unevaluatedProperties")
			return !closes && !slices.Contains(annotations, k.name)
		})
}
