package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A field says how one field of a form is written.
type field struct {
	parameter
	// styled says that the document gives a style. Without one, an object is sent as JSON.
	styled       bool
	contentTypes []string
	files        fileRule
}

// contentType returns the media type of a value that is no file, or "".
func (f field) contentType() string {
	if len(f.contentTypes) == 0 || strings.Contains(f.contentTypes[0], "*") {
		return ""
	}
	return f.contentTypes[0]
}

// readFields notes how each field of a form is written, and tells the model how to give a file.
func (b *body) readFields(c *content) error {
	if b.kind == bodyMultipart && (c.schema.isBinary() || c.schema.is("array")) {
		// The document describes the upload and not the form. By custom its field is "file".
		upload := `{"type":"string","format":"binary"}`
		if c.schema.is("array") {
			upload = `{"type":"array","items":` + upload + `}`
		}
		c.schema = c.schema.doc.schemaOf(gjson.Parse(`{"required":["file"],"properties":{"file":` + upload + `}}`))
		if c.required, b.required = true, true; c.schema.load() != nil {
			return c.schema.err
		}
	}
	b.fields = map[string]field{}
	form := *c.schema // A copy, since other operations may share the schema.
	if form.types == nil {
		form.types = []string{"object"}
	} else if !form.is("object") {
		return errors.New("a form must be an object")
	}
	form.properties, form.alias, c.schema = slices.Clone(form.properties), nil, &form
	for i, p := range form.properties {
		f, err := b.readField(p, c.encodings[p.name])
		if err != nil {
			return err
		}
		switch f.files {
		case alwaysFile:
			form.properties[i].schema = p.schema.noted(textFile)
		case fileIfDataURL:
			form.properties[i].schema = p.schema.noted(textMayBeFile)
		case neverFile:
		}
	}
	// A form that is a choice has the fields of its alternatives.
	for _, alternative := range form.leaves() {
		for _, p := range alternative.properties {
			if _, known := b.fields[p.name]; !known {
				if _, err := b.readField(p, c.encodings[p.name]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *body) readField(p property, encoding object) (field, error) {
	doc, name := p.schema.doc, strings.Clone(p.name)
	style, err := doc.serialization(name, inQuery, encoding)
	contentTypes := encoding.text("contentType")
	if !isHeaderValue(contentTypes) {
		err = errors.New("its content type is not a media type")
	}
	if err := cmp.Or(err, p.schema.load()); err != nil {
		return field{}, fmt.Errorf("field %q: %w", plain.Cut(name, 100), err)
	}
	f := field{parameter: style, styled: doc.swagger || encoding["style"].Exists() || encoding["explode"].Exists()}
	for contentType := range strings.SplitSeq(contentTypes, ",") {
		if contentType = strings.TrimSpace(contentType); contentType != "" {
			f.contentTypes = append(f.contentTypes, contentType)
		}
	}
	if b.kind == bodyMultipart {
		f.files = fileRuleOf(p.schema, f.contentTypes)
	}
	if f.files != neverFile && slices.Equal(f.contentTypes, []string{mediaBytes}) {
		f.contentTypes = nil // It is only the default, and a file keeps its own type.
	}
	b.fields[name] = f
	return f, nil
}
