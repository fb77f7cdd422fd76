package anthropic

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// A definition is a tool, with what a reference to it expands to.
type definition struct {
	scripted.Tool
	hosted   bool
	expanded provider.Segment
}

func (r *reader) readTools() {
	var block provider.ToolBlock
	seen, breakpoint := map[string]bool{}, false
	for i, def := range r.Body.Get("tools").Array() {
		at := fmt.Sprintf("tools.%d", i)
		d := r.define(at, def)
		if d.Name != "" {
			r.Unique(at, seen, d.Name)
		}
		r.declared[d.Name] = d
		marked := r.marked(def)
		if !def.Get("defer_loading").Bool() {
			r.eager++
			r.load(d)
			block.Add(provider.Fingerprint(def), d.expanded.Text)
			breakpoint = breakpoint || marked
			continue
		}
		r.late++
		if marked {
			r.Reject("%s: a tool with defer_loading cannot have cache_control", at)
		}
		if r.claude > 0 && r.claude < 405 {
			r.Reject("%s: %s does not support defer_loading", at, r.Model)
		}
	}
	if r.late > 0 && r.eager == 0 {
		r.Reject("At least one tool must have defer_loading=false. All tools cannot be deferred.")
	}
	for _, name := range r.Body.Get("tools.#.url_sources.client_tool_results.tools.#.name|@flatten").Array() {
		r.resolve("url_sources", name.Str, r.declared)
	}
	s := block.Segment("tools")
	s.Breakpoint = breakpoint
	r.bind(s)
}

func (r *reader) define(at string, def gjson.Result) definition {
	d := definition{Tool: scripted.Tool{Name: def.Get("name").Str}, hosted: true}
	text := provider.Fingerprint(def)
	d.expanded = provider.Segment{Key: provider.Hash("definition", text), Text: text}
	if kind := def.Get("type").Str; kind == "" || kind == "custom" {
		d.Tool, d.hosted = r.ReadTool(at, def, "input_schema", provider.LongName), false
		d.expanded.Text = provider.Billed(d.Tool)
		r.checkPropertyKeys(at, def.Get("input_schema"))
	}
	r.known[d.Name] = d
	return d
}

func (r *reader) load(d definition) {
	if !d.hosted {
		r.Offer(d.Tool)
	}
}

func (r *reader) resolve(at, name string, among map[string]definition) definition {
	d, ok := among[name]
	if !ok {
		r.RejectAs("tool_reference_unresolved", "%s: Tool reference %q not found in available tools", at, name)
	}
	return d
}

func (r *reader) readChange(at, kind string, tool gjson.Result) provider.Segment {
	byValue := tool.Get("type").Str == "tool_definition"
	if !slices.Contains(r.betas, inlineToolsBeta) && (byValue || !slices.Contains(r.betas, toolChangesBeta)) {
		r.Reject("%s: this %s block needs the header anthropic-beta: %s", at, kind, inlineToolsBeta)
	}
	if byValue && r.OnCloud {
		r.Reject("%s: Vertex AI takes a tool in a message only by reference", at)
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
		return r.Remove(d.Name)
	}
	r.load(d)
	return d.expanded
}

func (r *reader) readChoice(choice gjson.Result) {
	switch choice.Get("type").Str {
	case "none":
		r.AllowOnly(nil)
	case "tool":
		r.resolve("tool_choice", choice.Get("name").Str, r.known)
	}
}
