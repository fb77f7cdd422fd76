package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/schema"
)

const (
	defaultSchemaBudget = 8 << 10
	// maxDetailWords bounds the words of a request that are looked up as arguments.
	maxDetailWords = 32
)

// prepareSchemas works out, from the tool's schema, the one that checks a call and the one that the model is shown.
func (e *Entry) prepareSchemas() error {
	t, supplied, err := withhold(e.tool)
	if err != nil {
		return err
	}
	e.supplied = supplied
	var shown *schema.Schema
	switch {
	case len(t.ShownSchema) > 0:
		prepare := schema.Prepare
		if e.imported { // Such schemas are large and come by the hundred, so each is compiled at its first call.
			prepare = schema.PrepareHidden
		}
		if e.schema, err = prepare(string(t.Schema)); err == nil {
			shown, err = schema.Prepare(string(t.ShownSchema))
		}
	case t.Strict || t.SchemaBudget < 0:
		e.schema, err = schema.Prepare(string(t.Schema))
	default:
		note := fmt.Sprintf(textSchemaShortened, e.definition.Name)
		e.schema, e.shortened, err = schema.PrepareWithin(string(t.Schema), e.schemaBudget(), note)
	}
	if err == nil {
		e.definition.Schema = cmp.Or(shown, e.schema).Wire
	}
	return err
}

func (e *Entry) schemaBudget() int { return cmp.Or(e.tool.SchemaBudget, defaultSchemaBudget) }

// Details returns, for a model to read, what was cut from the schema of the arguments that a request
// names, as in "place_order lines" or "place_order lines.price". It is empty if the request does not
// name the tool, or if there is nothing more to tell. request_tools adds it to its answer.
func (e *Entry) Details(request string) string {
	if !e.shortened {
		return ""
	}
	words := wordsOf(request)
	if !slices.Contains(words, e.definition.Name) && !slices.Contains(words, e.id) && !slices.Contains(words, e.tool.Name) {
		return ""
	}
	return e.details(words)
}

func (e *Entry) details(names []string) string {
	details, unnamed := e.schema.Details(names[:min(len(names), maxDetailWords)], e.schemaBudget())
	return textDetails(e.definition.Name, details, unnamed)
}

// wordsOf splits a request into names, and takes the lists' indexes out of a path such as lines[0].price.
func wordsOf(request string) []string {
	words := strings.FieldsFunc(request, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;:'\"`()?", r) })
	for i, word := range words {
		words[i] = strings.Trim(listIndex().ReplaceAllString(word, ""), ".")
	}
	return words
}

var listIndex = lazy.Regexp(`\[\d*\]|\.\d+\b`)

// explain adds to a refusal what was cut from the first argument that it blames.
func (e *Entry) explain(refusal error) error {
	if !e.shortened {
		return refusal
	}
	if blamed := blamedArgument().FindStringSubmatch(refusal.Error()); blamed != nil {
		if details := e.details(blamed[1:]); details != "" {
			return fmt.Errorf("%w\n%s", refusal, details)
		}
	}
	return refusal
}

// blamedArgument matches the start of a path in the words of the validator.
var blamedArgument = lazy.Regexp(`at '/([^/']+)`)
