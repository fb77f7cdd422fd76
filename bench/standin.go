package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// standIn plays a model that always knows the right tool when it sees it, and knows nothing of one that it
// has not seen. For a prompt that needs a tool, it does the first of these that applies:
//
//  1. It answers, if it has called the tool.
//  2. It calls the tool, if it has the definition.
//  3. It searches with the user's message, word for word, and no tags.
//  4. It searches again: for the tool's name if the result showed it, and otherwise with [reword].
//  5. It gives up and answers.
func standIn(w workload) bindertest.Script {
	wanted := map[string]string{}
	for _, p := range w.prompts {
		wanted[p.text] = p.tool
	}
	return func(p bindertest.Prompt) bindertest.Reply {
		var text string
		var since []bindertest.Message
		for i, m := range slices.Backward(p.Messages) {
			if _, ok := wanted[m.Text]; ok && m.Role == bindertest.RoleUser {
				text, since = m.Text, p.Messages[i+1:]
				break
			}
		}
		tool := w.catalog.Lookup(wanted[text])
		if tool == nil {
			return bindertest.Say(finalAnswer)
		}
		name, offered := tool.Definition().Name, p.ToolNames()
		search := portable.RequestTools
		if slices.Contains(offered, recipeName) {
			search = recipeName
		}
		searches, shown := 0, false
		for _, m := range since {
			for _, r := range m.Results {
				if r.Name != search {
					return bindertest.Say(finalAnswer)
				}
				searches++
			}
			shown = shown || mentions(m, name)
		}
		arguments := example(gjson.Parse(tool.Definition().Schema))
		switch {
		case slices.Contains(offered, name):
			return bindertest.Use(name, arguments)
		case slices.ContainsFunc(p.Messages, func(m bindertest.Message) bool { return strings.Contains(m.Text, `{"name":"`+name+`","description"`) }):
			return bindertest.Use(portable.CallTool, fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
		case searches == 1 && shown:
			text = name
		case searches == 1:
			text = reword(text)
		case searches > 1:
			return bindertest.Say(finalAnswer)
		}
		return bindertest.Use(search, plain.JSON(searchArguments{text}))
	}
}

var (
	wireName = regexp.MustCompile(`[\w-]+`)
	value    = regexp.MustCompile(`"[^"]*"|<[^>]*>|\S*[\d/_]\S*`)
)

func mentions(m bindertest.Message, name string) bool {
	text := m.Text
	for _, r := range m.Results {
		text += " " + r.Text
	}
	return slices.Contains(wireName.FindAllString(text, -1), name)
}

// reword keeps the first six words of a message that are not values: quoted, in angle brackets, or with a digit,
// slash or underscore.
func reword(text string) string {
	words := strings.Fields(value.ReplaceAllString(text, ""))
	return cmp.Or(strings.Join(words[:min(len(words), 6)], " "), text)
}

// example returns the least JSON that a schema asks for.
func example(schema gjson.Result) string {
	if first := schema.Get("enum.0"); first.Exists() {
		return first.Raw
	}
	switch cmp.Or(schema.Get("type.0").Str, schema.Get("type").Str) {
	case "object":
		var fields []string
		for _, key := range schema.Get("required").Array() {
			fields = append(fields, key.Raw+":"+example(schema.Get("properties").Map()[key.Str]))
		}
		return "{" + strings.Join(fields, ",") + "}"
	case "array":
		return "[" + example(schema.Get("items")) + "]"
	case "number", "integer":
		return cmp.Or(schema.Get("minimum").Raw, "1")
	case "boolean":
		return "true"
	}
	return `"an example value"`
}
