package responses

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// ReadTools reads [protocol.AppRequest.Tools]. A function in a namespace gets the name "namespace.function".
func ReadTools(list string) (*protocol.AppTools, error) {
	given, err := protocol.ToolList(list)
	if err != nil {
		return nil, err
	}
	var e protocol.Editor
	tools := new(protocol.AppTools)
	for _, tool := range given {
		switch {
		case isPlainFunction(tool):
			err = tools.AddFunction(openai.ReadFunction(tool), tool.Raw)
		case tool.Get("type").Str == "namespace" && tool.Get("tools").IsArray():
			err = addNamespace(&e, tools, tool)
		default:
			tools.AddOther(tool.Get("name").Str, tool.Raw)
		}
		if err != nil {
			return nil, err
		}
	}
	return tools, e.Err()
}

func isPlainFunction(tool gjson.Result) bool {
	return tool.Get("type").Str == "function" && !tool.Get("defer_loading").Bool()
}

// addNamespace adds the functions of a namespace. Its other tools stay, in a namespace that has only them.
func addNamespace(e *protocol.Editor, tools *protocol.AppTools, tool gjson.Result) error {
	space := &protocol.Namespace{Name: tool.Get("name").Str, Description: tool.Get("description").Str, Empty: e.Set(tool.Raw, "tools", "[]")}
	var others []string
	for _, member := range tool.Get("tools").ForEach {
		if !isPlainFunction(member) {
			others = append(others, member.Raw)
		} else if err := tools.AddFunctionIn(space, openai.ReadFunction(member), member.Raw); err != nil {
			return err
		}
	}
	if others != nil {
		tools.AddOther("", e.Set(space.Empty, "tools", protocol.Array(others)))
	}
	return nil
}

// qualified returns the name that ReadTools gives to the function that v calls or chooses. A function that was added
// at a position may be called with its own name as the namespace.
func qualified(v gjson.Result, name string) string {
	if space := v.Get("namespace").Str; space != "" && space != name {
		return protocol.Qualified(space, name)
	}
	return name
}

// namesIn returns the names that ReadTools would give to the functions of a list.
func namesIn(list gjson.Result) (names []string) {
	for _, tool := range list.Array() {
		name := tool.Get("name").Str
		names = append(names, name)
		for _, member := range tool.Get("tools.#.name").Array() {
			names = append(names, protocol.Qualified(name, member.Str))
		}
	}
	return names
}

// toolList returns the JSON of the others and then of the functions, with each of the app's back in its namespace.
// A namespace stands where its first tool would.
func (w *writer) toolList(others []string, functions []catalog.Definition) []string {
	list := slices.Clone(others)
	members := map[*protocol.Namespace][]string{}
	at := map[*protocol.Namespace]int{}
	for i, raw := range w.functions(functions) {
		space, _ := w.appTools.NamespaceOf(functions[i].Name)
		if space == nil {
			list = append(list, raw)
			continue
		}
		if _, open := at[space]; !open {
			at[space] = indexOfNamespace(others, space.Name)
			if at[space] < 0 {
				at[space], list = len(list), append(list, space.Empty)
			}
			members[space] = protocol.Elements(gjson.Get(list[at[space]], "tools"))
		}
		members[space] = append(members[space], raw)
	}
	for space, i := range at {
		list[i] = w.Set(list[i], "tools", protocol.Array(members[space]))
	}
	return list
}

func indexOfNamespace(tools []string, name string) int {
	return slices.IndexFunc(tools, func(tool string) bool {
		return gjson.Get(tool, "type").Str == "namespace" && gjson.Get(tool, "name").Str == name
	})
}
