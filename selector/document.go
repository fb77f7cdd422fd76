package selector

import (
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/parallel"
	"github.com/toolcrib/toolcrib/selector/internal/lexical"
)

// Field is a part of a tool's text.
type Field uint8

// The fields of a [Document].
const (
	FieldName          Field = iota // the name as its author wrote it
	FieldAlias                      // aliases, given or generated
	FieldTag                        // the source and tags, given or generated
	FieldDescription                // the description
	FieldExample                    // example requests, given or generated
	FieldParameter                  // parameter names, at any depth
	FieldParameterText              // parameter descriptions and enum values
	FieldSourceText                 // the description of the tool's source
	numFields
)

// String returns the field's name as [Reason] reports it.
func (f Field) String() string { return lexical.Field(f).String() }

// Weight returns what a word counts for in this field, where one in the description counts 1.
// It panics if f is not one of the constants.
func (f Field) Weight() float32 { return lexical.Field(f).Weight() }

// Document is the searchable text of one tool. Rankers must not change it; it is then safe for concurrent use.
type Document struct {
	Tool *catalog.Entry
	// Text holds the pieces of text of each [Field].
	Text [numFields][]string
}

// maxSchemaDepth is how far into a schema parameters are read. What lies deeper says little about the tool.
const maxSchemaDepth = 8

// documentsOf returns the text of a catalog's tools.
func documentsOf(cat *catalog.Catalog, tools []*catalog.Entry, synonyms glossary) []Document {
	about := map[string]string{}
	for _, source := range cat.Sources(nil) {
		about[source.Name] = source.Description
	}
	docs := make([]Document, len(tools))
	parallel.Each(len(tools), func(i int) {
		docs[i] = newDocument(tools[i], about[tools[i].Source()])
		synonyms.expand(&docs[i])
	})
	return docs
}

func newDocument(tool *catalog.Entry, aboutSource string) Document {
	d := Document{Tool: tool}
	d.add(FieldSourceText, aboutSource)
	definition := tool.Definition()
	d.add(FieldName, tool.Name())
	d.add(FieldTag, tool.Source())
	d.add(FieldDescription, definition.Description)
	for _, hints := range [...]catalog.Hints{tool.Hints(), tool.Generated()} {
		d.add(FieldAlias, hints.Aliases...)
		d.add(FieldTag, hints.Tags...)
		d.add(FieldExample, hints.Examples...)
	}
	d.addSchema(gjson.Parse(definition.Schema), maxSchemaDepth)
	return d
}

func (d *Document) add(field Field, texts ...string) {
	for _, text := range texts {
		if text != "" {
			d.Text[field] = append(d.Text[field], text)
		}
	}
}

// addSchema adds the text of a schema, or of a list of schemas.
func (d *Document) addSchema(schema gjson.Result, depth int) {
	if depth == 0 || schema.Type != gjson.JSON {
		return
	}
	schema.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "description", "const":
			d.add(FieldParameterText, value.Str)
		case "enum":
			value.ForEach(func(_, choice gjson.Result) bool {
				d.add(FieldParameterText, choice.Str)
				return true
			})
		case "properties", "$defs", "definitions":
			value.ForEach(func(name, member gjson.Result) bool {
				d.add(FieldParameter, name.Str)
				d.addSchema(member, depth-1)
				return true
			})
		case "", "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf": // a list has no keys
			d.addSchema(value, depth-1)
		}
		return true
	})
}
