package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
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

	// folder holds the document's files, and fileName is its own. Both are empty if it has no path.
	folder, fileName string
	files            map[string]*documentFile // by their paths in folder, and its own by ""
	fileBytes        int64

	containers map[string]object  // the objects that references have led through, by pointer
	schemas    map[string]*schema // by reference
	overlaps   map[[2]*schema]*schema
	heirs      map[string][]string // the schemas that inherit from each, by reference
	// searchedForHeirs has the lists of schemas that heirs covers.
	searchedForHeirs map[string]bool
	patterns         map[string]bool // whether each can be checked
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
func (o object) text(key string) string {
	if o[key].Type == gjson.JSON {
		return ""
	}
	return strings.Clone(o[key].String())
}

// flag reads a boolean, which some documents put in quotes.
func (o object) flag(key string) bool { return o[key].Bool() }

// compactJSON restates a file of JSON or YAML.
func compactJSON(name string, text []byte) (string, error) {
	if !json.Valid(text) {
		converted, err := textfile.YAML(text)
		if err != nil && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
			return "", textfile.JSONError(name, text, json.Unmarshal(text, new(struct{})))
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		text = converted
	}
	if depth, _ := plain.Measure(text); depth > maxDocumentDepth {
		return "", fmt.Errorf("%s: nested deeper than the limit of %d", name, maxDocumentDepth)
	}
	return string(pretty.Ugly(text)), nil
}

// parseDocument reads a document. Its path is empty if it was given by its contents.
func parseDocument(name, path string, text []byte) (*document, error) {
	compact, err := compactJSON(name, text)
	if err != nil {
		return nil, err
	}
	d := &document{
		containers: map[string]object{}, schemas: map[string]*schema{}, overlaps: map[[2]*schema]*schema{},
		heirs: map[string][]string{}, searchedForHeirs: map[string]bool{}, patterns: map[string]bool{},
	}
	if path != "" {
		d.folder, d.fileName = filepath.Dir(path), filepath.Base(path)
	}
	own := gjson.Parse(d.withReferencesFrom(d.fileName, compact))
	d.root, d.files = objectOf(own), map[string]*documentFile{"": {root: own}}
	d.containers["#"] = d.root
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
