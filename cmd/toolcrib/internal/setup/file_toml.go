package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// tomlSyntax is TOML. The values that it cuts and puts are whole tables, with their headers.
type tomlSyntax struct{}

func (tomlSyntax) toJSON(text string) (string, error) {
	root := map[string]any{}
	err := toml.Unmarshal([]byte(text), &root)
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		return "", fmt.Errorf("invalid TOML at line %d", line)
	} else if err != nil {
		return "", err
	}
	return plain.Marshal(root)
}

func (s tomlSyntax) cut(text string, keys []string) (rest, removed string) {
	var kept, gone strings.Builder
	var table []string
	// Each expression reaches from the start of its line to the start of the next one's, and goes to one of the two.
	into, start, inOwnTables := &kept, 0, true
	parser := unstable.Parser{KeepComments: true}
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		expression := parser.Expression()
		path, offset := keyOf(expression)
		end := strings.LastIndex(text[:offset], "\n") + 1
		into.WriteString(text[start:end])
		into, start = &kept, end

		switch expression.Kind {
		case unstable.Comment:
			continue
		case unstable.KeyValue:
			path = slices.Concat(table, path)
		default:
			table = path
		}
		if len(path) >= len(keys) && slices.Equal(path[:len(keys)], keys) {
			into, inOwnTables = &gone, inOwnTables && len(table) >= len(keys)
		}
	}
	into.WriteString(text[start:])
	if !inOwnTables {
		// These lines would mean something else at the end of the file.
		whole, _ := s.toJSON(text)
		return kept.String(), tomlTable(keys, at(gjson.Parse(whole), keys...))
	}
	return kept.String(), gone.String()
}

// keyOf returns the key of an expression, and an offset on its first line.
func keyOf(expression *unstable.Node) (key []string, offset int) {
	if expression.Kind == unstable.Comment {
		return nil, int(expression.Raw.Offset)
	}
	for parts := expression.Key(); parts.Next(); {
		key, offset = append(key, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
	}
	return key, offset
}

// tomlTable writes a JSON object as the table that the keys lead to.
func tomlTable(keys []string, object gjson.Result) string {
	var path []string
	for _, key := range keys {
		path = append(path, tomlKey(key))
	}
	return "[" + strings.Join(path, ".") + "]\n" + strings.Join(tomlItems(object), "\n") + "\n"
}

// tomlItems writes the members of an object, or the items of a list.
func tomlItems(parent gjson.Result) (items []string) {
	for key, value := range parent.ForEach {
		item := value.Raw
		if value.IsObject() {
			item = "{" + strings.Join(tomlItems(value), ", ") + "}"
		} else if value.IsArray() {
			item = "[" + strings.Join(tomlItems(value), ", ") + "]"
		}
		if parent.IsObject() {
			item = tomlKey(key.Str) + " = " + item
		}
		items = append(items, item)
	}
	return items
}

func tomlKey(key string) string {
	if notInNames().MatchString(key) {
		return plain.JSON(key)
	}
	return key
}

func (tomlSyntax) put(text string, _ []string, table string) string {
	end := lineEnd(text)
	for range 2 {
		if text != "" && !strings.HasSuffix(text, end+end) {
			text += end
		}
	}
	return text + strings.ReplaceAll(strings.ReplaceAll(table, "\r\n", "\n"), "\n", end)
}
