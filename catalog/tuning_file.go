package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	// A file is written in the lowest version that holds it, so that older programs read it if they can.
	firstVersion   = 1
	preloadVersion = 2 // adds preload's threshold
	latestVersion  = 3 // adds synonyms, patterns and needs
	// A YAML tree takes up to a hundred times the memory of its text.
	maxTuningBytes = 16 << 20
	// maxTuningHints bounds what YAML aliases can multiply a file into.
	maxTuningHints = 2_000_000
)

// ReadTuning reads the tuning file at path, for [Builder.Tune]:
//
//	version: 3
//	preload:
//	  lexical: 0.35
//	synonyms:
//	  issue: [ticket, bug report]
//	tools:
//	  github/*:
//	    tags: [code]
//	  github/search_issues:
//	    tags: [bugs]
//	    aliases: [find_tickets]
//	    needs: [search_repositories]
//	    examples:
//	      - Which open bugs mention login?
//	    generated:
//	      examples:
//	        - any tickets about the crash
//
// An unknown key or a newer version is an error that gives the file and line.
func ReadTuning(path string) (Tuning, error) {
	text, err := textfile.Read(path)
	return tuningOf(path, text, err)
}

// ParseTuning is [ReadTuning] for a file's contents, such as one embedded in the program.
func ParseTuning(data []byte) (Tuning, error) {
	const name = "tuning file"
	text, err := textfile.Decode(name, data)
	return tuningOf(name, text, err)
}

func tuningOf(name string, text []byte, err error) (Tuning, error) {
	if err == nil {
		var f *tuningFile
		if f, err = parseTuningFile(name, text); err == nil {
			return f.tuning, nil
		}
	}
	return Tuning{}, fmt.Errorf("catalog: %w", err)
}

// A tuningFile is a file's meaning beside its YAML tree, which holds the comments.
type tuningFile struct {
	name   string
	tuning Tuning
	doc    yaml.Node // the zero node if the file has only comments, or nothing
	hints  int
}

var yamlError = lazy.Regexp(`^yaml: (?:line (\d+): )?`)

// barePattern finds a key that starts with a wildcard, which YAML takes for an alias.
var barePattern = lazy.Regexp(`(?m)^ +\*.*:`)

func parseTuningFile(name string, text []byte) (*tuningFile, error) {
	if len(text) > maxTuningBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, maxTuningBytes>>20)
	}
	f := &tuningFile{name: name}
	// The parser takes the CR after a comment for a blank line, and so misplaces the comment.
	dec := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
	err := dec.Decode(&f.doc)
	if err == nil {
		err = f.readRoot(f.doc.Content[0])
		if err != nil {
			return nil, err
		}
	}
	for err == nil {
		var next yaml.Node
		if err = dec.Decode(&next); err == nil && (!isNull(next.Content[0]) || len(comments(&next)) > 0) {
			return nil, f.errorf(&next, `a second YAML document; remove the "---" and list every tool under one "tools"`)
		}
	}
	if errors.Is(err, io.EOF) {
		return f, nil
	}
	where, cause := name, err.Error()
	if m := yamlError().FindStringSubmatch(cause); m != nil {
		where, cause = strings.TrimSuffix(name+":"+m[1], ":"), cause[len(m[0]):]
	}
	if bytes.Contains(text, []byte("\n\t")) {
		cause += " (indent with spaces, not tabs)"
	} else if barePattern().Match(text) {
		cause += ` (put quotes around a pattern that starts with "*")`
	}
	return nil, fmt.Errorf("%s: invalid YAML: %s", where, plain.Short(cause, 200))
}

func (f *tuningFile) readRoot(root *yaml.Node) error {
	// The version comes first, wherever it stands: a newer file may have keys that we do not know.
	if _, value := find(root, "version"); value != nil {
		switch v, err := strconv.ParseFloat(value.Value, 64); {
		case err == nil && v > latestVersion:
			return f.errorf(value, "version %v is newer than this toolcrib, which reads version %d; upgrade it", v, latestVersion)
		case v != firstVersion && v != preloadVersion && v != latestVersion:
			return f.errorf(value, "%q is not a version; write \"version: %d\"", plain.Cut(value.Value, 40), firstVersion)
		}
	}
	return f.eachKey(root, `"version" and "tools"`, func(key, value *yaml.Node) error {
		switch key.Value {
		case "version":
			return nil
		case "tools":
			return f.eachKey(value, `tool IDs, each followed by ":"`, f.readTool)
		case "preload":
			return f.eachKey(value, `a ranker and its threshold, such as "lexical: 0.5"`, f.readThreshold)
		case "synonyms":
			return f.eachKey(value, `a word and its synonyms, such as "issue: [ticket, bug]"`, f.readSynonyms)
		}
		return f.unknown(key, "version, preload, synonyms or tools")
	})
}

func (f *tuningFile) readTool(id, body *yaml.Node) error {
	const keys, generatedKeys = "tags, aliases, examples, needs or generated", "tags, aliases, examples or needs"
	var t ToolTuning
	err := f.eachKey(body, keys, func(key, value *yaml.Node) error {
		if key.Value != "generated" {
			return f.readList(&t.Hints, key, value, keys)
		}
		return f.eachKey(value, generatedKeys, func(key, value *yaml.Node) error {
			return f.readList(&t.Generated, key, value, generatedKeys)
		})
	})
	put(&f.tuning.Tools, id.Value, t)
	return err
}

func (f *tuningFile) readList(h *Hints, key, value *yaml.Node, known string) (err error) {
	for _, list := range h.lists() {
		if list.key == key.Value {
			*list.items, err = f.readTexts(list.key, value)
			return err
		}
	}
	return f.unknown(key, known)
}

func (f *tuningFile) readSynonyms(word, value *yaml.Node) error {
	others, err := f.readTexts("synonyms", value)
	put(&f.tuning.Synonyms, word.Value, others)
	return err
}

// readTexts reads a list of texts. Errors call them what.
func (f *tuningFile) readTexts(what string, list *yaml.Node) (texts []string, _ error) {
	if list = resolve(list); list.Kind == yaml.MappingNode || list.Kind == yaml.ScalarNode && strings.Contains(list.Value, ",") {
		return nil, f.errorf(list, "%s must be a list, such as [one, two]", what)
	}
	for _, item := range items(list) {
		if f.hints++; f.hints > maxTuningHints {
			return nil, f.errorf(list, "more tags, aliases and examples than the limit of %d", maxTuningHints)
		}
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			return nil, f.errorf(item, `each of the %s must be text; put quotes around one that holds ": " or brackets`, what)
		}
		if item.Value != "" {
			texts = append(texts, item.Value)
		}
	}
	return texts, nil
}

func (f *tuningFile) readThreshold(ranker, value *yaml.Node) error {
	threshold, err := strconv.ParseFloat(value.Value, 64)
	if err != nil || value.Kind != yaml.ScalarNode || !isThreshold(threshold) {
		return f.errorf(value, "the threshold for %q must be above 0 and at most 1, such as 0.5", plain.Cut(ranker.Value, 200))
	}
	put(&f.tuning.Preload, ranker.Value, threshold)
	return nil
}

func isThreshold(x float64) bool { return x > 0 && x <= 1 }

// eachKey visits the pairs of a mapping, which may be left empty.
func (f *tuningFile) eachKey(n *yaml.Node, expected string, visit func(key, value *yaml.Node) error) error {
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.AliasNode:
		return f.errorf(n, "a YAML alias can stand only for a list or one of its items")
	case n.Kind != yaml.MappingNode:
		return f.errorf(n, "expected %s", expected)
	}
	lines := make(map[string]int, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return f.errorf(key, "expected %s", expected)
		}
		if first, ok := lines[key.Value]; ok {
			return f.errorf(key, "%q is already on line %d; merge the two", plain.Cut(key.Value, 200), first)
		}
		lines[key.Value] = key.Line
		if err := visit(key, n.Content[i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (f *tuningFile) unknown(key *yaml.Node, known string) error {
	return f.errorf(key, "unknown key %q; expected %s", plain.Cut(key.Value, 200), known)
}

func (f *tuningFile) errorf(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.name, at.Line, fmt.Sprintf(format, args...))
}

// A hintList is one list of [Hints] as a tuning file spells it.
type hintList struct {
	key   string
	items *[]string
	style yaml.Style
}

func (h *Hints) lists() []hintList {
	return []hintList{
		{"tags", &h.Tags, yaml.FlowStyle}, {"aliases", &h.Aliases, yaml.FlowStyle}, {"needs", &h.Needs, yaml.FlowStyle}, {"examples", &h.Examples, 0},
	}
}
