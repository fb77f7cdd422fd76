package textfile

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
)

const maxYAMLDepth = 300

// YAML restates a YAML document as JSON, with its aliases expanded. Keys keep their
// order and numbers their digits. Each member and list item stays on its line, so
// [Line] finds the same place in both texts. An empty document gives no text.
func YAML(text []byte) ([]byte, error) {
	return new(jsonWriter).convert(text)
}

// YAMLAsWritten is [YAML] for settings, which may hold secrets and a program's
// arguments. Every scalar but null is a string, spelt as it was written. A key that
// is given twice is left for the caller to report, and errors quote no value.
func YAMLAsWritten(text []byte) ([]byte, error) {
	converted, err := (&jsonWriter{asWritten: true}).convert(text)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), " '")
		return nil, errors.New(plain.Line(cause))
	}
	return converted, nil
}

type jsonWriter struct {
	asWritten bool

	out           bytes.Buffer
	line          int // the one being written
	visits, limit int
}

func (w *jsonWriter) convert(text []byte) ([]byte, error) {
	// Aliases can repeat a node any number of times, so their growth is bounded.
	w.line, w.limit = 1, min(MaxBytes, 1<<20+100*len(text))
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return w.out.Bytes(), nil
		case err != nil:
			return nil, fmt.Errorf("invalid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(text))
		case root.Content[0].ShortTag() == "!!null":
		case w.out.Len() > 0:
			return nil, fmt.Errorf("line %d: a second YAML document; a file may hold only one", root.Line)
		default:
			w.moveTo(root.Content[0])
			if err := w.write(root.Content[0], 0); err != nil {
				return nil, err
			}
		}
	}
}

// likelyCause points to what pasting may have left in a text, which the parser's own words would not reveal.
func likelyCause(text []byte) string {
	if bytes.HasPrefix(text, []byte("```")) {
		return " (line 1 is a Markdown fence)"
	}
	if at := bytes.IndexRune(text, '\u00a0'); at >= 0 {
		return fmt.Sprintf(" (line %d has a no-break space)", Line(text, at))
	}
	if at := bytes.Index(text, []byte("\n\t")); at >= 0 {
		return fmt.Sprintf(" (line %d is indented with a tab)", Line(text, at+1))
	}
	return ""
}

// moveTo goes down to a node's line. What an alias repeats stays on the line of the alias.
func (w *jsonWriter) moveTo(node *yaml.Node) {
	for ; w.line < node.Line; w.line++ {
		w.out.WriteByte('\n')
	}
}

// visit counts one more node against the limits.
func (w *jsonWriter) visit(node *yaml.Node, depth int) error {
	if w.visits++; w.visits+w.out.Len() > w.limit {
		return fmt.Errorf("line %d: aliases make the document larger than the limit of %d MiB", node.Line, w.limit>>20)
	}
	if depth > maxYAMLDepth {
		return fmt.Errorf("line %d: nested deeper than the limit of %d", node.Line, maxYAMLDepth)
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
			w.moveTo(item)
			if err := w.write(item, depth+1); err != nil {
				return err
			}
		}
	default:
		w.out.WriteString(w.scalar(node))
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
			name := key.Value
			if key.Kind == yaml.AliasNode {
				name = key.Alias.Value
			}
			w.visits++
			switch {
			case key.ShortTag() == "!!merge":
				merged = append(merged, value)
			case own[name] && !w.asWritten:
				return fmt.Errorf("line %d: the key %q appears twice", key.Line, plain.Cut(name, 100))
			case own[name] || !written[name]:
				if len(written) > 0 {
					w.out.WriteByte(',')
				}
				written[name], own[name] = true, true
				w.moveTo(key)
				w.out.WriteString(plain.JSON(name) + ":")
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

// scalar reads a scalar as one of JSON's types. So a date stays a string, and so
// does a code such as 007.
func (w *jsonWriter) scalar(node *yaml.Node) string {
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return "null"
	case w.asWritten:
	case tag == "!!bool":
		return fmt.Sprint(strings.EqualFold(node.Value, "true"))
	case tag == "!!int" || tag == "!!float":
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
