package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const tuningHeader = `# Search data for toolcrib. None of it reaches the model.
# Write your own tags, aliases, examples and needs under a tool; they and your comments are kept.
# Each run of "toolcrib tune" replaces what is under "generated".
`

// bracketComment finds a comment right after an opening bracket, which the YAML parser drops.
var bracketComment = lazy.Regexp(`(?m)^[^'"#\n]*[\[{][ \t]+(#.*)`)

// WriteTuning saves t to the tuning file at path, atomically.
//
// If the file exists, what it has under "generated" is replaced by t's. All
// else stays, comments and order included, and gains any of t's other hints
// and synonyms that it lacks. A threshold in t replaces the file's for the same ranker.
// A file that [ReadTuning] would refuse is left as it is.
func WriteTuning(path string, t Tuning) error {
	err := textfile.Update(path, 0o644, func(old []byte) ([]byte, error) { return rewriteTuning(path, old, t) })
	if err != nil {
		return fmt.Errorf("catalog: %w", err)
	}
	return nil
}

// MergeTuning is [WriteTuning] for a file's contents, which may be empty. It returns the new contents.
func MergeTuning(data []byte, t Tuning) ([]byte, error) {
	const name = "tuning file"
	text, err := textfile.Decode(name, data)
	if err == nil {
		text, err = rewriteTuning(name, text, t)
	}
	if err != nil {
		return nil, fmt.Errorf("catalog: %w", err)
	}
	return text, nil
}

// rewriteTuning returns the text of a tuning file with t merged into it.
func rewriteTuning(name string, old []byte, t Tuning) ([]byte, error) {
	f, err := parseTuningFile(name, old)
	if err != nil {
		return nil, err
	}
	for ranker, threshold := range t.Preload {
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
	for _, m := range bracketComment().FindAllSubmatch(old, -1) {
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
	if err != nil || !again.tuning.equal(f.tuning) {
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

func (t Tuning) equal(other Tuning) bool {
	return maps.EqualFunc(t.Tools, other.Tools, func(a, b ToolTuning) bool { return reflect.DeepEqual(a, b) }) &&
		maps.EqualFunc(t.Synonyms, other.Synonyms, slices.Equal) && maps.Equal(t.Preload, other.Preload)
}
