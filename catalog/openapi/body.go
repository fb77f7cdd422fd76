package openapi

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A body says how arguments become a request's body.
type body struct {
	kind      bodyKind
	mediaType string
	required  bool
	// listType replaces mediaType for a list, and fileTypes are those that a body of bytes may have.
	listType  string
	fileTypes []string
	// argument holds the whole body. If it is empty, each of members is an argument.
	argument string
	members  []member
	// credentials are the arguments that are the app's to supply.
	credentials []string
	// fields are the declared fields of a form, by name.
	fields map[string]field
}

// A member is a property of the body that the model sees as an argument of its own.
type member struct{ argument, name, fallback string }

// A content is a request body as the document declares it.
type content struct {
	// mediaType is the one that was chosen of those offered.
	mediaType, description string
	offered                []string
	required               bool
	schema                 *schema
	encodings              map[string]object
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
	if mediaType := structureAs(b.mediaType); b.kind >= bodyText && c.schema.isStructure() && mediaType != "" && !c.isFile() {
		b.kind, b.mediaType = bodyJSON, mediaType
	}
	switch b.kind {
	case bodyText, bodyBytes:
		return b, b.declareRaw(c, arguments)
	case bodyForm, bodyMultipart:
		if err := b.readFields(c); err != nil {
			return nil, err
		}
	case bodyJSON:
		if op.method == http.MethodPatch {
			b.readPatch(c)
		}
	}
	if err := b.declare(c, arguments); err != nil {
		return nil, err
	}
	b.credentials = api.credentialFields(b, c.schema)
	return b, nil
}

// readPatch lets a list go as a JSON Patch, and an object as the other kind of patch that is offered.
// Some documents give all kinds one schema, which says only "object".
func (b *body) readPatch(c *content) {
	if !slices.ContainsFunc(c.offered, isJSONPatch) {
		return
	}
	b.listType = mediaJSONPatch
	if s := c.schema; !s.hasParts() && !s.is("array") {
		forms := `{"type":"array","description":` + plain.JSON(textJSONPatch) + `,"items":{"type":"object","required":["op","path"]}}`
		if essence(b.mediaType) == mediaMergePatch {
			forms = `{"anyOf":[{"type":"object","description":` + plain.JSON(textMergePatch) + `},` + forms + `]}`
		} else if !isJSONPatch(b.mediaType) {
			forms = `{"anyOf":[{"type":"object"},` + forms + `]}`
		}
		c.schema = s.doc.schemaOf(gjson.Parse(forms))
		_ = c.schema.load() // It is our own, and has no flaw.
	}
}

func (s *schema) isStructure() bool { return s.is("object") || s.is("array") || len(s.properties) > 0 }

// isFile reports whether the body is bytes that a generator has called an object, as Java's do for a stream.
func (c *content) isFile() bool {
	return structureAs(c.mediaType) == mediaJSON && c.schema.is("object") && !c.schema.hasParts()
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
		mediaType: easiest(offered, ""), offered: offered, description: declared["description"].Str,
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
			mediaType: easiest(consumes, mediaJSON), offered: consumes, description: o["description"].Str,
			required: o.flag("required"), schema: op.doc.schemaOf(o["schema"]),
		}, nil
	}
	forms := slices.DeleteFunc(consumes, func(t string) bool { return kindOf(t) != bodyForm && kindOf(t) != bodyMultipart })
	form := &schema{doc: op.doc, loaded: true, types: []string{"object"}}
	c := &content{mediaType: easiest(forms, mediaForm), schema: form, encodings: map[string]object{}}
	for _, o := range parameters {
		name := o.text("name")
		if api.withholds(inQuery, name) && !api.isCredential(slotOf(inQuery, name)) { // A credential stays, for the app to supply.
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

// declareRaw makes a body that is neither JSON nor a form one string argument.
func (b *body) declareRaw(c *content, arguments *arguments) error {
	if c.isFile() {
		c.schema = &schema{doc: c.schema.doc, loaded: true}
	}
	s := c.schema
	if s.isStructure() {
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
		s, b.fileTypes = s.noted(textFile), []string{b.mediaType}
		for _, other := range c.offered {
			if other != b.mediaType && kindOf(other) == bodyBytes && isHeaderValue(other) {
				b.fileTypes = append(b.fileTypes, strings.Clone(other))
			}
		}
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
		m := member{name: strings.Clone(p.name)}
		if b.hasParameters(c.schema.doc) {
			m.fallback = fallbackOf(p.schema, isRequired[p.name], inQuery)
		}
		m.argument = arguments.add(p.name, "body", p.schema, isRequired[p.name] && m.fallback == "")
		b.members = append(b.members, m)
	}
	return nil
}

// hasParameters reports whether the body is a Swagger form, whose fields are declared as parameters.
func (b *body) hasParameters(doc *document) bool { return doc.swagger && b.kind != bodyJSON }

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
