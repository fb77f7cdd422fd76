package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/unicode/norm"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// Limits on a configuration file.
const (
	// maxBrackets bounds nesting, which the parsers follow on the stack.
	maxBrackets = 100_000
	// maxTOMLOrYAMLBytes does that for the formats that can nest without brackets.
	maxTOMLOrYAMLBytes = 1 << 20
	// maxTOMLKeys bounds the time that the parser takes to look for duplicates.
	maxTOMLKeys = 10_000
	// maxYAMLValues bounds what a file's aliases expand to.
	maxYAMLValues = 100_000
)

type kind int

const (
	kindNull kind = iota
	kindScalar
	kindList
	kindObject
	kindOther // a TOML date or fraction, whose text is not spelt as it was written
)

// A node is a value in a configuration file of any format.
type node struct {
	kind  kind
	name  string // its key, if it is a member of an object
	text  string // of a scalar; a number or boolean is as it was written
	items []node // the elements of a list, or the members of an object
	// offset is its place in the text, from 1, by which errors find its line. TOML gives none.
	offset int
}

// members returns nothing unless n is an object.
func (n node) members() []node {
	if n.kind != kindObject {
		return nil
	}
	return n.items
}

// member returns the member with the given folded key, or else a null.
func (n node) member(key string) node {
	for _, m := range n.members() {
		if fold(m.name) == key {
			return m
		}
	}
	return node{}
}

// elements takes a lone value as a list of one.
func (n node) elements() []node {
	switch n.kind {
	case kindNull:
		return nil
	case kindList:
		return n.items
	}
	return []node{n}
}

func (n node) isEmpty() bool { return n.text == "" && len(n.items) == 0 }

func (n node) is(text string) bool { return strings.EqualFold(n.text, text) }

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// fold makes mcpServers, mcp_servers and mcp.servers one key.
func fold(key string) string {
	return strings.ToLower(separators.Replace(strings.TrimSpace(norm.NFKC.String(key))))
}

// parse reads the file in the format that its extension names.
func (c *config) parse() (node, error) {
	switch text := bytes.TrimSpace(c.text); {
	case len(text) == 0:
		return node{}, fmt.Errorf("%s: the file is empty", c.path)
	case bytes.HasPrefix(text, []byte("```")):
		return node{}, fmt.Errorf("%s: the file starts with a Markdown fence; remove the lines with ```", c.path)
	}
	if bytes.Count(c.text, []byte("{"))+bytes.Count(c.text, []byte("[")) > maxBrackets {
		return node{}, fmt.Errorf("%s: more objects and arrays than the limit of %d", c.path, maxBrackets)
	}
	var parse func() (node, error)
	switch strings.ToLower(filepath.Ext(c.path)) {
	case ".toml":
		parse = c.parseTOML
	case ".yaml", ".yml":
		parse = c.parseYAML
	default:
		return c.parseJSON()
	}
	if len(c.text) > maxTOMLOrYAMLBytes {
		return node{}, fmt.Errorf("%s: larger than the limit of %d MiB", c.path, maxTOMLOrYAMLBytes>>20)
	}
	return parse()
}

func (c *config) parseJSON() (node, error) {
	root, err := hujson.Parse(append(c.text, '\n')) // the parser wants a last comment ended
	if err == nil {
		return fromJSON(root), nil
	}
	// The parser's own words may quote a secret.
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause := errors.Unwrap(err).Error()
	if strings.HasPrefix(cause, "invalid literal") {
		cause = `text needs plain double quotes around it, on one line, and each \ in it written as \\`
	}
	if line <= 1 || !bytes.HasPrefix(bytes.TrimSpace(c.text), []byte("{")) {
		cause += " (a TOML or YAML file needs the extension .toml or .yaml)"
	}
	line = min(line, textfile.Line(c.text, len(c.text)))
	return node{}, fmt.Errorf("%s:%d: invalid JSON at column %d: %s", c.path, line, column, plain.Line(cause))
}

func fromJSON(v hujson.Value) node {
	n := node{offset: v.StartOffset + 1}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.kind = kindObject
		for _, m := range value.Members {
			member := fromJSON(m.Value)
			member.name = m.Name.Value.(hujson.Literal).String()
			n.items = append(n.items, member)
		}
	case *hujson.Array:
		n.kind = kindList
		for _, element := range value.Elements {
			n.items = append(n.items, fromJSON(element))
		}
	case hujson.Literal:
		if value.Kind() != 'n' {
			n.kind, n.text = kindScalar, value.String()
		}
	}
	return n
}

func (c *config) parseTOML() (node, error) {
	if bytes.Count(c.text, []byte("="))+bytes.Count(c.text, []byte("[")) > maxTOMLKeys {
		return node{}, fmt.Errorf("%s: more keys and tables than the limit of %d", c.path, maxTOMLKeys)
	}
	var root map[string]any
	err := toml.Unmarshal(c.text, &root)
	if err == nil {
		return fromTOML(root), nil
	}
	// The parser's own words may quote a secret.
	cause := `look for text without plain quotes, a \ not written as \\, or an invisible character such as a no-break space`
	if strings.Contains(err.Error(), "already") {
		cause = "a key or table is given twice"
	}
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := e.Position()
		return node{}, fmt.Errorf("%s:%d: invalid TOML at column %d: %s", c.path, line, column, cause)
	}
	return node{}, fmt.Errorf("%s: invalid TOML: %s", c.path, cause)
}

func fromTOML(value any) node {
	var n node
	switch value := value.(type) {
	case map[string]any:
		n.kind = kindObject
		for _, key := range slices.Sorted(maps.Keys(value)) {
			member := fromTOML(value[key])
			member.name = key
			n.items = append(n.items, member)
		}
	case []any:
		n.kind = kindList
		for _, element := range value {
			n.items = append(n.items, fromTOML(element))
		}
	case string, bool, int64:
		n.kind, n.text = kindScalar, fmt.Sprint(value)
	default:
		n.kind, n.text = kindOther, fmt.Sprint(value)
	}
	return n
}

// parseYAML restates the file as JSON, which has each value on the same line.
func (c *config) parseYAML() (node, error) {
	text, err := textfile.YAMLAsWritten(c.text)
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", c.path, err)
	}
	if len(text) == 0 {
		return node{}, nil // it holds only comments
	}
	if _, values := plain.Measure(text); values > maxYAMLValues {
		return node{}, fmt.Errorf("%s: more values than the limit of %d", c.path, maxYAMLValues)
	}
	c.text = text
	return c.parseJSON()
}
