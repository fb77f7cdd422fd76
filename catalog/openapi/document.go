package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	maxDocumentDepth = 300
	// maxReferenceChain bounds a chain of references or of inherited schemas.
	maxReferenceChain = 100
	// maxWorkBytes bounds the time that a document takes, however often it repeats a part.
	maxWorkBytes  = 1 << 30
	maxTitleBytes = 160
)

// A document is an API description as JSON, which is read piece by piece.
//
// kin-openapi's loader would not do. It refuses a whole document for one flaw,
// forgets the order of properties and rounds large integers.
// It also reads every response schema, which a tool has no use for.
type document struct {
	root    object
	swagger bool
	// modern says that schemas are JSON Schema 2020-12, as from OpenAPI 3.1 on.
	modern bool

	containers map[string]object  // the objects that references have led through, by pointer
	schemas    map[string]*schema // by reference
	overlaps   map[[2]*schema]*schema
	// work counts the bytes that were read through references or written as schemas.
	work int
}

var errTooMuchWork = fmt.Errorf("its references expand to more than the limit of %d MiB", maxWorkBytes>>20)

// An object is the members of a JSON object, or the items of an array by their index.
type object map[string]gjson.Result

func objectOf(value gjson.Result) object {
	o := object{}
	if value.Type == gjson.JSON {
		for key, member := range value.ForEach {
			o[key.String()] = member
		}
	}
	return o
}

// text returns a copy of a member, so that a tool does not keep the whole document in memory.
func (o object) text(key string) string { return strings.Clone(o[key].String()) }

// flag reads a boolean, which some documents put in quotes.
func (o object) flag(key string) bool { return o[key].Bool() }

func parseDocument(name string, text []byte) (*document, error) {
	if !json.Valid(text) {
		converted, err := textfile.YAML(text)
		if err != nil && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
			return nil, textfile.JSONError(name, text, json.Unmarshal(text, new(struct{})))
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		text = converted
	}
	if depth, _ := plain.Measure(text); depth > maxDocumentDepth {
		return nil, fmt.Errorf("%s: nested deeper than the limit of %d", name, maxDocumentDepth)
	}
	d := &document{
		root:       objectOf(gjson.ParseBytes(pretty.Ugly(text))),
		containers: map[string]object{}, schemas: map[string]*schema{}, overlaps: map[[2]*schema]*schema{},
	}
	version := cmp.Or(d.root.text("openapi"), d.root.text("swagger"))
	major, rest, _ := strings.Cut(version, ".")
	switch major {
	case "":
		return nil, fmt.Errorf(`%s: not an OpenAPI document: it has no "openapi" or "swagger" version`, name)
	case "2":
		d.swagger = true
	case "3":
		d.modern = rest != "" && rest[0] != '0'
	default:
		return nil, fmt.Errorf("%s: version %q is not Swagger 2 or OpenAPI 3", name, plain.Cut(version, 40))
	}
	return d, nil
}

func (d *document) title() string {
	info := objectOf(d.root["info"])
	return plain.Short(cmp.Or(info.text("summary"), info.text("title")), maxTitleBytes)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// lookup returns what a reference points to.
func (d *document) lookup(ref string) (gjson.Result, error) {
	quoted := strconv.Quote(plain.Cut(ref, 200))
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return gjson.Result{}, fmt.Errorf("$ref %s points outside the document, and is never fetched; bundle the document into one file", quoted)
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	container := d.root
	for rest := pointer; ; {
		step, after, more := strings.Cut(rest, "/")
		value, found := container[pointerEscapes.Replace(step)]
		if !found {
			return value, fmt.Errorf("$ref %s points to nothing", quoted)
		}
		if !more {
			return value, nil
		}
		walked := pointer[:len(pointer)-len(after)]
		if d.containers[walked] == nil {
			d.containers[walked] = objectOf(value)
		}
		container, rest = d.containers[walked], after
	}
}

// resolve returns the members of an object that may be a reference. Members
// beside a reference, such as a description, replace those of its target.
func (d *document) resolve(value gjson.Result) (object, error) {
	o := objectOf(value)
	for range maxReferenceChain {
		ref, isReference := o["$ref"]
		if !isReference {
			return o, nil
		}
		target, err := d.lookup(ref.Str)
		if err != nil {
			return nil, err
		}
		if d.work += len(target.Raw); d.work > maxWorkBytes {
			return nil, errTooMuchWork
		}
		delete(o, "$ref")
		for key, member := range objectOf(target) {
			if _, replaced := o[key]; !replaced {
				o[key] = member
			}
		}
	}
	return nil, fmt.Errorf("references go round in a circle, or past the limit of %d", maxReferenceChain)
}
