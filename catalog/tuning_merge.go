package catalog

// This file merges a tuning into a file's YAML tree, and keeps what people wrote.

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// merge edits the tree, and the meaning to match.
func (f *tuningFile) merge(t Tuning) {
	root := asBlock(nil, f.doc.Content[0])
	if key, _ := find(root, "version"); key == nil {
		root.Content = slices.Insert(root.Content, 0, textNode("version"), &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(firstVersion)})
	}
	for _, word := range slices.Sorted(maps.Keys(t.Synonyms)) {
		if more := without(writable(t.Synonyms[word]), f.tuning.Synonyms[word]); len(more) > 0 {
			put(&f.tuning.Synonyms, word, append(f.tuning.Synonyms[word], more...))
			extendList(topSection(root, "synonyms"), word, more, yaml.FlowStyle)
		}
	}
	for _, ranker := range slices.Sorted(maps.Keys(t.Preload)) {
		_, value := ensure(topSection(root, "preload"), ranker)
		value.Value, value.Tag, value.Style = strconv.FormatFloat(t.Preload[ranker], 'f', -1, 64), "", 0
		put(&f.tuning.Preload, ranker, t.Preload[ranker])
	}
	f.mergeTools(asBlock(ensure(root, "tools")), t.Tools)

	_, version := find(root, "version")
	if had, _ := strconv.ParseFloat(version.Value, 64); int(had) < f.tuning.version() { // The file has been read, so it is a number.
		version.Value, version.Tag, version.Style = strconv.Itoa(f.tuning.version()), "", 0
	}
}

// version returns the lowest version of the file that can hold t.
func (t Tuning) version() int {
	for key, tool := range t.Tools {
		if isPattern(key) || len(tool.Needs)+len(tool.Generated.Needs) > 0 {
			return latestVersion
		}
	}
	switch {
	case len(t.Synonyms) > 0:
		return latestVersion
	case len(t.Preload) > 0:
		return preloadVersion
	}
	return firstVersion
}

// topSection returns a mapping of the root. A new one goes where it is seen, above the long list of tools.
func topSection(root *yaml.Node, name string) *yaml.Node {
	if key, _ := find(root, name); key == nil {
		version, _ := find(root, "version")
		root.Content = slices.Insert(root.Content, slices.Index(root.Content, version)+2, textNode(name), new(yaml.Node))
	}
	return asBlock(find(root, name))
}

func (f *tuningFile) mergeTools(tools *yaml.Node, t map[string]ToolTuning) {
	for _, id := range slices.Sorted(maps.Keys(t)) {
		if _, ok := f.tuning.Tools[id]; !ok {
			tools.Content = append(tools.Content, textNode(id), &yaml.Node{Kind: yaml.MappingNode})
		}
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(tools.Content, 2) {
		id, body := pair[0], pair[1]
		bare := len(body.Content) == 0 && id.Line > 0 // someone listed the tool, and has yet to fill it in
		tool := f.tuning.Tools[id.Value]
		mergeTool(id, body, &tool, t[id.Value])
		if len(body.Content) == 0 && !bare && len(comments(id))+len(comments(body)) == 0 {
			delete(f.tuning.Tools, id.Value)
			continue
		}
		put(&f.tuning.Tools, id.Value, tool)
		kept = append(kept, id, body)
	}
	tools.Content = kept
}

func mergeTool(id, body *yaml.Node, have *ToolTuning, want ToolTuning) {
	for i, list := range have.lists() {
		if more := without(writable(*want.lists()[i].items), *list.items); len(more) > 0 {
			*list.items = append(*list.items, more...)
			extendList(asBlock(id, body), list.key, more, list.style)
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
