package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"
	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const tuningHeader = `# Search data for toolcrib. None of it reaches the model.
# Write your own tags, aliases and examples under a tool; they and your comments are kept.
# Each run of "toolcrib tune" replaces what is under "generated".
`

// bracketComment finds a comment right after an opening bracket, which the YAML parser drops.
var bracketComment = regexp.MustCompile(`(?m)^[^'"#\n]*[\[{][ \t]+(#.*)`)

// WriteTuning saves t to the tuning file at path, atomically.
//
// If the file exists, what it has under "generated" is replaced by t's. All
// else stays, comments and order included, and gains any of t's other hints
// that it lacks. A threshold in t replaces the file's for the same ranker.
// A file that [ReadTuning] would refuse is left as it is.
func WriteTuning(path string, t Tuning) error {
	if err := writeTuning(path, t); err != nil {
		return fmt.Errorf("catalog: %w", err)
	}
	return nil
}

func writeTuning(path string, t Tuning) error {
	old, err := textfile.Read(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return err
	}
	text, err := rewriteTuning(path, old, t)
	if err != nil || bytes.Equal(text, old) {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := atomic.WriteFile(path, bytes.NewReader(text)); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if isNew {
		return os.Chmod(path, 0o644)
	}
	return nil
}

// rewriteTuning returns the text of a tuning file with t merged into it.
func rewriteTuning(name string, old []byte, t Tuning) ([]byte, error) {
	f, err := parseTuningFile(name, old)
	if err != nil {
		return nil, err
	}
	for ranker, threshold := range t[WholeCatalog].PreloadThresholds {
		if !isThreshold(threshold) {
			return nil, fmt.Errorf("%s: the threshold for %q must be above 0 and at most 1, and is %v", name, ranker, threshold)
		}
	}
	var out bytes.Buffer
	if f.doc.IsZero() {
		f.doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
		if notes := bytes.TrimSpace(old); len(notes) > 0 {
			fmt.Fprintf(&out, "%s\n", bytes.ReplaceAll(notes, []byte("\r\n"), []byte("\n")))
		} else {
			out.WriteString(tuningHeader)
		}
	}
	notes := comments(&f.doc)
	for _, m := range bracketComment.FindAllSubmatch(old, -1) {
		notes = append(notes, string(bytes.TrimSpace(m[1])))
	}
	f.merge(t)
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(&f.doc), enc.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	// YAML can be written in ways that do not survive editing, so prove that this file has.
	if out.Len() > maxTuningBytes {
		return nil, fmt.Errorf("%s: would be larger than the limit of %d MiB", name, maxTuningBytes>>20)
	}
	again, err := parseTuningFile(name, out.Bytes())
	if err != nil || !reflect.DeepEqual(again.tuning, f.tuning) {
		return nil, fmt.Errorf("%s: cannot be rewritten without changing its meaning; write it without YAML anchors, tags and braces", name)
	}
	for _, lost := range without(notes, comments(&again.doc)) {
		fmt.Fprintln(&out, lost)
	}
	if bytes.Contains(old, []byte("\r\n")) {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n")), nil
	}
	return out.Bytes(), nil
}

// merge edits the tree, and the meaning to match.
func (f *tuningFile) merge(t Tuning) {
	root := asBlock(nil, f.doc.Content[0])
	if key, _ := find(root, "version"); key == nil {
		root.Content = slices.Insert(root.Content, 0, textNode("version"), &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(firstVersion)})
	}
	f.mergeThresholds(root, t[WholeCatalog].PreloadThresholds)
	tools := asBlock(ensure(root, "tools"))
	for _, id := range slices.Sorted(maps.Keys(t)) {
		if _, ok := f.tuning[id]; !ok && id != WholeCatalog {
			tools.Content = append(tools.Content, textNode(id), &yaml.Node{Kind: yaml.MappingNode})
		}
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(tools.Content, 2) {
		id, body := pair[0], pair[1]
		bare := len(body.Content) == 0 && id.Line > 0 // someone listed the tool, and has yet to fill it in
		tool := f.tuning[id.Value]
		mergeTool(id, body, &tool, t[id.Value])
		if len(body.Content) == 0 && !bare && len(comments(id))+len(comments(body)) == 0 {
			delete(f.tuning, id.Value)
			continue
		}
		f.tuning[id.Value] = tool
		kept = append(kept, id, body)
	}
	tools.Content = kept
}

func mergeTool(id, body *yaml.Node, have *ToolTuning, want ToolTuning) {
	for i, list := range have.lists() {
		if more := without(writable(*want.lists()[i].items), *list.items); len(more) > 0 {
			*list.items = append(*list.items, more...)
			_, value := ensure(asBlock(id, body), list.key)
			if value.Kind != yaml.SequenceNode {
				before := *value
				*value = yaml.Node{Kind: yaml.SequenceNode, Content: slices.Clone(items(resolve(&before)))}
			}
			appendTexts(value, more, list.style)
		}
	}

	generated := &yaml.Node{Kind: yaml.MappingNode}
	for _, list := range want.Generated.lists() {
		if *list.items = writable(*list.items); len(*list.items) > 0 {
			value := &yaml.Node{Kind: yaml.SequenceNode}
			appendTexts(value, *list.items, list.style)
			generated.Content = append(generated.Content, textNode(list.key), value)
		}
	}
	if reflect.DeepEqual(have.Generated, want.Generated) {
		return
	}
	have.Generated = want.Generated
	key, value := ensure(asBlock(id, body), "generated")
	// Comments among the generated lines move above them, where the next run leaves them alone.
	key.HeadComment = strings.TrimSpace(strings.Join(append([]string{key.HeadComment}, comments(value)...), "\n"))
	*value = *generated
	if len(generated.Content) == 0 && len(comments(key)) == 0 {
		i := slices.Index(body.Content, key)
		body.Content = slices.Delete(body.Content, i, i+2)
	}
}

// ensure is [find], but adds the key, with no value, if it is missing.
func ensure(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if key, value = find(mapping, name); key == nil {
		key, value = textNode(name), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		mapping.Content = append(mapping.Content, key, value)
	}
	return key, value
}

// asBlock makes value, a mapping or nothing, a mapping with a key on each line.
func asBlock(key, value *yaml.Node) *yaml.Node {
	if key != nil && key.LineComment == "" {
		key.LineComment, value.LineComment = value.LineComment, ""
	}
	value.Kind, value.Style, value.Tag, value.Value = yaml.MappingNode, 0, "", ""
	return value
}

func appendTexts(list *yaml.Node, texts []string, style yaml.Style) {
	if list.Line == 0 && len(comments(list)) == 0 {
		list.Style = style
	}
	for _, text := range texts {
		list.Content = append(list.Content, textNode(text))
	}
}

func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if plain.Line(text) != text {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// writable returns texts as they will read back: valid UTF-8, and none empty.
func writable(texts []string) []string {
	var valid []string
	for _, text := range texts {
		if text != "" {
			valid = append(valid, plain.Valid(text))
		}
	}
	return valid
}

// without returns the texts that are not among others.
func without(texts, others []string) []string {
	has := make(map[string]bool, len(others))
	for _, text := range others {
		has[text] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return has[text] })
}
