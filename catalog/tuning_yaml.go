package catalog

// This file reads and edits YAML trees, which keep the comments of a tuning file.

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// items returns the items of a list, for which a lone item may stand.
func items(list *yaml.Node) []*yaml.Node {
	switch {
	case isNull(list):
		return nil
	case list.Kind == yaml.SequenceNode:
		return list.Content
	}
	return []*yaml.Node{list}
}

// find returns the key and value that a mapping has under name, or nils.
func find(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// comments returns the lines of every comment on or under n.
func comments(n *yaml.Node) []string {
	var lines []string
	for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	for _, child := range n.Content {
		lines = append(lines, comments(child)...)
	}
	return lines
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

// extendList adds texts to the list that a mapping has under key. That may be missing, a lone item, or an alias.
func extendList(mapping *yaml.Node, key string, texts []string, style yaml.Style) {
	_, value := ensure(mapping, key)
	if value.Kind != yaml.SequenceNode {
		before := *value
		*value = yaml.Node{Kind: yaml.SequenceNode, Content: slices.Clone(items(resolve(&before)))}
	}
	appendTexts(value, texts, style)
}
