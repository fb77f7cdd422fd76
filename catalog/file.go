package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// maxFileValues bounds the memory that reading a tools file takes.
const maxFileValues = 5_000_000

// A Dispatcher runs the tools of a file. It gets the source and name as the file has them.
type Dispatcher func(ctx context.Context, source, name string, arguments json.RawMessage) (Result, error)

// fileTool is a tool as an MCP server lists it, with our additions.
type fileTool struct {
	Name          string          `json:"name"`
	Source        string          `json:"source,omitempty"`
	Description   string          `json:"description"`
	Tags          []string        `json:"tags,omitempty"`
	Aliases       []string        `json:"aliases,omitempty"`
	Examples      []string        `json:"examples,omitempty"`
	NeedsApproval bool            `json:"needsApproval,omitempty"`
	Strict        bool            `json:"strict,omitempty"`
	Annotations   annotations     `json:"annotations,omitzero"`
	InputSchema   json.RawMessage `json:"inputSchema,omitempty"`

	// What OpenAI and Anthropic call the schema. Read, never written.
	Parameters json.RawMessage `json:"parameters,omitempty"`
	SnakeCase  json.RawMessage `json:"input_schema,omitempty"`
}

type annotations struct {
	ReadOnly    bool `json:"readOnlyHint,omitempty"`
	Destructive bool `json:"destructiveHint,omitempty"`
}

// ImportFile imports the tools file at path: {"tools": [...]} as in an MCP
// tools/list result, or as [Catalog.Export] writes it. With a nil run, the
// tools can be searched but not called.
func (b *Builder) ImportFile(path string, run Dispatcher) *Builder {
	text, err := textfile.Read(path)
	return b.importText(path, text, err, run)
}

// ImportJSON is [Builder.ImportFile] for a file's contents.
func (b *Builder) ImportJSON(data []byte, run Dispatcher) *Builder {
	const name = "tools file"
	text, err := textfile.Decode(name, data)
	return b.importText(name, text, err, run)
}

func (b *Builder) importText(name string, text []byte, err error, run Dispatcher) *Builder {
	if err == nil {
		err = b.parse(name, text, run)
	}
	if err != nil {
		b.errs = append(b.errs, fmt.Errorf("catalog: %w", err))
	}
	return b
}

func (b *Builder) parse(name string, text []byte, run Dispatcher) error {
	if _, values := plain.Measure(text); values > maxFileValues {
		return fmt.Errorf("%s: more JSON values than the limit of %d", name, maxFileValues)
	}
	if !json.Valid(text) {
		return textfile.JSONError(name, text, json.Unmarshal(text, new(struct{})))
	}
	root := gjson.ParseBytes(text)
	tools := root
	if !root.IsArray() {
		if tools = root.Get("tools"); !tools.Exists() {
			tools = root.Get("result.tools") // a whole JSON-RPC response
		}
	}
	if !tools.IsArray() {
		return fmt.Errorf(`%s:1: no list of tools; expected {"tools": [...]}`, name)
	}
	count, line, counted := 0, 1, 0
	for _, item := range tools.ForEach {
		if count++; count > maxTools {
			return fmt.Errorf("%s: more tools than the limit of %d", name, maxTools)
		}
		line += bytes.Count(text[counted:item.Index], []byte("\n"))
		counted = item.Index
		var t fileTool
		if err := t.decode(item); err != nil {
			b.skipped = append(b.skipped, &Problem{toolID(t.Source, t.Name), fmt.Errorf("%s:%d: %w", name, line, err)})
			continue
		}
		b.Import(t.Source, t.tool(run))
	}
	if sources := root.Get("sources"); sources.IsObject() {
		for source, description := range sources.ForEach {
			b.Describe(source.Str, description.Str)
		}
	}
	return nil
}

func (t *fileTool) decode(item gjson.Result) error {
	if !item.IsObject() {
		return errors.New("a tool must be a JSON object")
	}
	err := json.Unmarshal([]byte(item.Raw), t)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a JSON %s", e.Field, e.Value)
	}
	if err == nil && t.Name == "" {
		if function := item.Get("function"); function.IsObject() { // a Chat Completions tool
			return json.Unmarshal([]byte(function.Raw), t)
		}
		return errors.New("no name")
	}
	return err
}

func (t *fileTool) tool(run Dispatcher) Tool {
	tool := Tool{
		Name: t.Name, Description: t.Description, Tags: t.Tags, Aliases: t.Aliases, Examples: t.Examples,
		NeedsApproval: t.NeedsApproval || t.Annotations.Destructive, ReadOnly: t.Annotations.ReadOnly, Strict: t.Strict,
	}
	for _, schema := range []json.RawMessage{t.SnakeCase, t.Parameters, t.InputSchema} {
		if schema != nil {
			tool.Schema = schema
		}
	}
	if source, name := t.Source, t.Name; run != nil {
		tool.Handler = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
			return run(ctx, source, name, arguments)
		}
	}
	return tool
}

// Export writes c as a tools file, for the toolcrib command or
// [Builder.ImportFile]. It holds the tools as they were registered, without tuning.
func (c *Catalog) Export(w io.Writer) error {
	file := struct {
		Sources map[string]string `json:"sources,omitempty"`
		Tools   []fileTool        `json:"tools"`
	}{map[string]string{}, make([]fileTool, 0, c.Len())}
	for _, s := range c.Sources(nil) {
		if s.Description != "" {
			file.Sources[s.Name] = s.Description
		}
	}
	for e := range c.All() {
		t := e.tool
		file.Tools = append(file.Tools, fileTool{
			Name: t.Name, Source: e.source, Description: t.Description, Tags: t.Tags, Aliases: t.Aliases, Examples: t.Examples,
			NeedsApproval: t.NeedsApproval, Strict: t.Strict, Annotations: annotations{ReadOnly: t.ReadOnly},
			InputSchema: bytes.TrimSpace(t.Schema),
		})
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(file)
}
