package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	// maxFileValues bounds the memory that reading a tools file takes.
	maxFileValues = 5_000_000
	// maxGroupDepth bounds how deeply lists of tools nest in a file.
	maxGroupDepth = 8
)

// A Dispatcher runs the tools of a file. It gets a tool's source, and its name as the file has it.
type Dispatcher func(ctx context.Context, source, name string, arguments json.RawMessage) (Result, error)

// ImportFile imports the tools file at path: an MCP tools/list result, a
// provider's tool definitions, or what [Catalog.Export] writes. With a nil run,
// the tools can be searched but not called.
//
// # Forms
//
// A file is JSON, in UTF-8 or in UTF-16 with a byte-order mark. docs/tools.md has our own form. These others are read as
// they are, either as a bare list or inside a saved request or response:
//
//   - MCP: a tools/list result, a whole JSON-RPC response, or a list of either.
//   - OpenAI: the tools of Chat Completions and Responses, and the older functions. A namespace becomes a source.
//   - Anthropic: tools with input_schema.
//   - Gemini: functionDeclarations, with parameters or parametersJsonSchema.
//   - Bedrock: toolConfig and toolSpec.
//   - Docker's MCP catalog: a list of arguments, each of which is required unless it is marked optional.
//   - Cohere, LangChain and OpenAI's Agents SDK: parameter_definitions, args_schema and params_json_schema.
//
// Parameters may also be a map from names to schemas, a list of objects with a name, or a schema saved as a string.
// A title stands in for a missing description.
//
// A tool is skipped if it has "disabled": true or "enabled": false, or is not a function with JSON parameters. So is one
// whose parameters are in an unknown form, which includes a tool with no schema that has an object under an unknown key.
// [Catalog.Skipped] says why.
//
// # Approval
//
// A saved MCP listing is guarded just as the live server would be. Marks such as requireApproval and requiresConfirmation
// count as needsApproval. The first rule that applies decides:
//
//  1. "needsApproval": true at the top of the file guards every tool.
//  2. A tool's own needsApproval is obeyed.
//  3. "needsApproval": false at the top of the file lets a tool run unasked, unless it has destructiveHint: true and is not read-only.
//  4. A tool that has no annotations, and is in a form that no MCP server lists, is taken as the app's own and runs unasked.
//     Our form is known by "source" or "sources". A provider's is known by its wrapper, by the type "function" or "custom", or
//     by the key parameters or parametersJsonSchema. input_schema counts only in a saved request, since MCP's Python SDK writes it too.
//  5. Any other tool needs approval unless it has readOnlyHint: true or destructiveHint: false.
func (b *Builder) ImportFile(path string, run Dispatcher) *Builder {
	return b.ImportFileAs("", path, run)
}

// ImportFileAs is [Builder.ImportFile] with a source for the tools that the file
// gives none. Use [Builder.Describe] to tell the model what the source is for.
func (b *Builder) ImportFileAs(source, path string, run Dispatcher) *Builder {
	text, err := textfile.Read(path)
	if err == nil {
		err = (&toolsFile{builder: b, name: path, text: text, run: run}).read(source)
	}
	return b.fail(err)
}

// ImportJSON is [Builder.ImportFile] for a file's contents.
func (b *Builder) ImportJSON(data []byte, run Dispatcher) *Builder {
	return b.ImportJSONAs("", data, run)
}

// ImportJSONAs is [Builder.ImportFileAs] for a file's contents.
func (b *Builder) ImportJSONAs(source string, data []byte, run Dispatcher) *Builder {
	const name = "tools file"
	text, err := textfile.Decode(name, data)
	if err == nil {
		err = (&toolsFile{builder: b, name: name, text: text, run: run}).read(source)
	}
	return b.fail(err)
}

// fail keeps err, if there is one, for Build to report.
func (b *Builder) fail(err error) *Builder {
	if err != nil {
		b.errs = append(b.errs, fmt.Errorf("catalog: %w", err))
	}
	return b
}

// A toolsFile is a file on its way into a builder.
type toolsFile struct {
	builder *Builder
	name    string
	text    []byte
	run     Dispatcher

	items int // met so far
	// The text up to the offset counted holds this many line breaks.
	counted, lineBreaks int
}

// A scope is what the groups around a tool say about it.
type scope struct {
	source        string
	needsApproval *bool // nil if no group says
	// declared says that the tool is in a form that no MCP server lists: a
	// provider's or our own. It is then taken as the app's own function.
	declared bool
	// request says that the file is a saved request to a provider.
	request bool
	depth   int
}

func (f *toolsFile) read(source string) error {
	if _, values := plain.Measure(f.text); values > maxFileValues {
		return fmt.Errorf("%s: more JSON values than the limit of %d", f.name, maxFileValues)
	}
	if !json.Valid(f.text) {
		return textfile.JSONError(f.name, f.text, json.Unmarshal(f.text, new(struct{})))
	}
	root, in := gjson.ParseBytes(f.text), scope{source: source}
	if root.IsArray() {
		return f.readList(root, in)
	}
	file := fieldsOf(root)
	if !file.isGroup() {
		return fmt.Errorf(`%s:1: no list of tools; expected {"tools": [...]}`, f.name)
	}
	in.request = file.get("messages").IsArray()
	if sources := file.get("sources"); sources.IsObject() {
		in.declared = true
		for source, description := range sources.ForEach {
			f.builder.Describe(source.Str, description.Str)
		}
	}
	return f.readGroup(file, in)
}

// groupKeys are the keys under which an object holds tools, and whether only
// a provider's API uses them.
var groupKeys = map[string]bool{
	"tools":                false,
	"functions":            true,
	"functiondeclarations": true,
}

// envelopeKeys are the keys under which an object holds a group: the result of
// a JSON-RPC response, and the configuration in a Bedrock or Gemini request.
var envelopeKeys = []string{"result", "toolconfig", "config"}

// members returns the lists of tools in a group, and the groups in an envelope.
func (o fields) members() (found fields) {
	for _, f := range o {
		_, isList := groupKeys[f.key]
		isEnvelope := slices.Contains(envelopeKeys, f.key)
		if isList && f.value.IsArray() || isEnvelope && f.value.Get("tools").IsArray() {
			found = append(found, f)
		}
	}
	return found
}

func (o fields) isGroup() bool { return len(o.members()) > 0 }

func (f *toolsFile) readGroup(group fields, in scope) error {
	if in.depth++; in.depth > maxGroupDepth {
		return fmt.Errorf("%s: lists of tools are nested deeper than the limit of %d", f.name, maxGroupDepth)
	}
	mark, err := group.approvalMark()
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if in.needsApproval == nil || mark != nil && *mark {
		in.needsApproval = mark
	}
	for _, member := range group.members() {
		in := in
		in.declared = in.declared || groupKeys[member.key]
		if member.value.IsArray() {
			err = f.readList(member.value, in)
		} else {
			err = f.readGroup(fieldsOf(member.value), in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *toolsFile) readList(list gjson.Result, in scope) error {
	for _, value := range list.ForEach {
		if f.items++; f.items > maxTools {
			return fmt.Errorf("%s: more tools than the limit of %d", f.name, maxTools)
		}
		switch item := fieldsOf(value); {
		case item.isGroup() && !item.hasParameters():
			if err := f.readGroup(item, f.enter(item, in)); err != nil {
				return err
			}
		case len(item) == 1 && item[0].key == "cachepoint": // Bedrock's cache marker is not a tool.
		default:
			f.readTool(item, value.Index, in)
		}
	}
	return nil
}

// enter returns the scope inside a group. One that has a name, such as a
// Responses namespace, is a source.
func (f *toolsFile) enter(group fields, in scope) scope {
	if name := group.get("name").Str; name != "" {
		in.source = name
		if description := group.get("description").Str; description != "" {
			f.builder.Describe(name, description)
		}
	}
	return in
}

func (f *toolsFile) readTool(item fields, offset int, in scope) {
	item, in = unwrap(item, in)
	source := strings.Clone(cmp.Or(item.get("source").Str, in.source)) // A part of the file's text would keep all of it in memory.
	tool, err := decodeTool(item, in)
	if err != nil {
		f.builder.Skip(source, tool.Name, fmt.Errorf("%s:%d: %w", f.name, f.line(offset), err))
		return
	}
	if run, name := f.run, tool.Name; run != nil {
		tool.Handler = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
			return run(ctx, source, name, arguments)
		}
	}
	f.builder.Import(source, tool)
}

// line returns the line that holds an offset. Offsets come in rising order, so
// the text is counted only once.
func (f *toolsFile) line(offset int) int {
	if offset > f.counted {
		f.lineBreaks += bytes.Count(f.text[f.counted:offset], []byte("\n"))
		f.counted = offset
	}
	return f.lineBreaks + 1
}
