package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// yamlToJSON restates a YAML document as JSON. It works on the parser's nodes,
// which keep the order of keys and the digits of numbers.
func yamlToJSON(text []byte) ([]byte, error) {
	// Aliases can repeat a node any number of times, so their growth is bounded.
	w := jsonWriter{limit: min(textfile.MaxBytes, 1<<20+100*len(text))}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return w.out.Bytes(), nil
		case err != nil:
			return nil, err
		case root.Content[0].ShortTag() == "!!null":
		case w.out.Len() > 0:
			return nil, fmt.Errorf("line %d: a second YAML document; give each API a file of its own", root.Line)
		default:
			if err := w.write(root.Content[0], 0); err != nil {
				return nil, err
			}
		}
	}
}

type jsonWriter struct {
	out           bytes.Buffer
	visits, limit int
}

// visit counts one more node against the limits.
func (w *jsonWriter) visit(node *yaml.Node, depth int) error {
	if w.visits++; w.visits+w.out.Len() > w.limit {
		return fmt.Errorf("line %d: aliases make the document larger than the limit of %d MiB", node.Line, w.limit>>20)
	}
	if depth > maxDocumentDepth {
		return fmt.Errorf("line %d: nested deeper than the limit of %d", node.Line, maxDocumentDepth)
	}
	return nil
}

func (w *jsonWriter) write(node *yaml.Node, depth int) error {
	if err := w.visit(node, depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return w.write(node.Alias, depth+1)
	case yaml.MappingNode:
		w.out.WriteByte('{')
		defer w.out.WriteByte('}')
		return w.writeMembers(node, map[string]bool{}, depth)
	case yaml.SequenceNode:
		w.out.WriteByte('[')
		defer w.out.WriteByte(']')
		for i, item := range node.Content {
			if i > 0 {
				w.out.WriteByte(',')
			}
			if err := w.write(item, depth+1); err != nil {
				return err
			}
		}
	default:
		w.out.WriteString(scalarJSON(node))
	}
	return nil
}

// writeMembers writes the members of a mapping that are not written yet, and
// then those that it takes in with the merge key "<<".
func (w *jsonWriter) writeMembers(node *yaml.Node, written map[string]bool, depth int) error {
	if err := w.visit(node, depth); err != nil {
		return err
	}
	var merged []*yaml.Node
	switch node.Kind {
	case yaml.AliasNode:
		merged = append(merged, node.Alias)
	case yaml.SequenceNode:
		merged = node.Content
	default:
		own := map[string]bool{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			key, value := node.Content[i], node.Content[i+1]
			w.visits++
			switch {
			case key.ShortTag() == "!!merge":
				merged = append(merged, value)
			case own[key.Value]:
				return fmt.Errorf("line %d: the key %q appears twice", key.Line, plain.Cut(key.Value, 100))
			case !written[key.Value]:
				if len(written) > 0 {
					w.out.WriteByte(',')
				}
				written[key.Value], own[key.Value] = true, true
				w.out.WriteString(plain.JSON(key.Value) + ":")
				if err := w.write(value, depth+1); err != nil {
					return err
				}
			}
		}
	}
	for _, other := range merged {
		if err := w.writeMembers(other, written, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// scalarJSON reads a scalar as one of JSON's types, as OpenAPI asks. So a date
// stays a string, and so does a code such as 007.
func scalarJSON(node *yaml.Node) string {
	switch node.ShortTag() {
	case "!!null":
		return "null"
	case "!!bool":
		return fmt.Sprint(strings.EqualFold(node.Value, "true"))
	case "!!int", "!!float":
		if json.Valid([]byte(node.Value)) {
			return node.Value
		}
		// YAML also writes fractions as .5 and +1.5.
		if number, err := strconv.ParseFloat(node.Value, 64); err == nil && strings.Contains(node.Value, ".") {
			return plain.JSON(number)
		}
	}
	return plain.JSON(node.Value)
}
