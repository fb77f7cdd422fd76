package bindertest

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// A definition is a tool, with what a reference to it expands to.
type definition struct {
	Tool
	hosted   bool
	expanded segment
}

func (r *anthropicReader) readTools() {
	var block toolBlock
	seen, breakpoint := map[string]bool{}, false
	for i, def := range r.body.Get("tools").Array() {
		at := fmt.Sprintf("tools.%d", i)
		d := r.define(at, def)
		if d.Name != "" {
			r.unique(at, seen, d.Name)
		}
		r.declared[d.Name] = d
		marked := r.marked(def)
		if !def.Get("defer_loading").Bool() {
			r.eager++
			r.load(d)
			block.add(fingerprint(def), d.expanded.text)
			breakpoint = breakpoint || marked
			continue
		}
		r.late++
		if marked {
			r.reject("%s: a tool with defer_loading cannot have cache_control", at)
		}
		if r.claude > 0 && r.claude < 405 {
			r.reject("%s: %s does not support defer_loading", at, r.model)
		}
	}
	if r.late > 0 && r.eager == 0 {
		r.reject("At least one tool must have defer_loading=false. All tools cannot be deferred.")
	}
	s := block.segment("tools")
	s.breakpoint = breakpoint
	r.bind(s)
}

func (r *anthropicReader) define(at string, def gjson.Result) definition {
	d := definition{Tool: Tool{Name: def.Get("name").Str}, hosted: true}
	text := fingerprint(def)
	d.expanded = segment{key: hash("definition", text), text: text}
	if kind := def.Get("type").Str; kind == "" || kind == "custom" {
		d.Tool, d.hosted = r.readTool(at, def, "input_schema", longName), false
		d.expanded.text = d.billed()
		r.checkPropertyKeys(at, def.Get("input_schema"))
	}
	r.known[d.Name] = d
	return d
}

func (r *anthropicReader) load(d definition) {
	if !d.hosted {
		r.offer(d.Tool)
	}
}

func (r *anthropicReader) resolve(at, name string, among map[string]definition) definition {
	d, ok := among[name]
	if !ok {
		r.rejectAs("tool_reference_unresolved", "%s: Tool reference %q not found in available tools", at, name)
	}
	return d
}

func (r *anthropicReader) readChange(at, kind string, tool gjson.Result) segment {
	byValue := tool.Get("type").Str == "tool_definition"
	if !slices.Contains(r.betas, inlineToolsBeta) && (byValue || !slices.Contains(r.betas, toolChangesBeta)) {
		r.reject("%s: this %s block needs the header anthropic-beta: %s", at, kind, inlineToolsBeta)
	}
	var d definition
	if byValue && kind == "tool_addition" {
		d = r.define(at, tool.Get("definition"))
		r.inline = true
		r.late++
	} else {
		d = r.resolve(at, tool.Get("name").Str, r.known)
	}
	if kind == "tool_removal" {
		return r.remove(d.Name)
	}
	r.load(d)
	return d.expanded
}

func (r *anthropicReader) readChoice(choice gjson.Result) {
	switch choice.Get("type").Str {
	case "none":
		r.allowOnly(nil)
	case "tool":
		r.resolve("tool_choice", choice.Get("name").Str, r.known)
	}
}
