package bindertest

import (
	"slices"

	"github.com/tidwall/gjson"
)

// allowOnly leaves callable only the tools that have these names.
func (r *request) allowOnly(names []string) {
	allowed := map[string]bool{}
	for _, name := range names {
		allowed[name] = true
	}
	for name := range r.live {
		if !allowed[name] {
			r.withdraw(name)
		}
	}
}

// checkChosen rejects a request that makes the model call a tool which it does not declare.
func (r *request) checkChosen(name string) {
	if !slices.ContainsFunc(r.definitions, func(t placedTool) bool { return t.Name == name }) {
		r.reject("Tool choice %q not found in 'tools' parameter.", name)
	}
}

// readOpenAIChoice applies tool_choice, once every tool has been read. Chat nests what Responses
// keeps flat, so nested finds the object that holds the fields of a choice or a tool. Only the
// functions in eager can be among the allowed tools.
func (r *request) readOpenAIChoice(eager map[string]bool, nested func(gjson.Result) gjson.Result) {
	choice := r.body.Get("tool_choice")
	if choice.Str == "none" {
		r.allowOnly(nil)
	}
	switch choice.Get("type").Str {
	case "function":
		r.checkChosen(nested(choice).Get("name").Str)
	case "allowed_tools":
		if mode := nested(choice).Get("mode").Str; mode != "auto" && mode != "required" {
			r.reject("tool_choice: the mode of allowed_tools must be 'auto' or 'required'")
		}
		tools := nested(choice).Get("tools").Array()
		if len(tools) == 0 {
			r.reject("tool_choice: allowed_tools must list at least one tool")
		}
		var names []string
		for _, tool := range tools {
			if tool.Get("type").Str != "function" {
				continue
			}
			name := nested(tool).Get("name").Str
			if !eager[name] {
				r.reject("tool_choice: the allowed tool %q is not among the top-level tools that are not deferred", name)
			}
			names = append(names, name)
		}
		r.allowOnly(names)
	}
}
