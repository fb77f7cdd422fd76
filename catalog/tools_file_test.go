package catalog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const toolsFile = `{
"sources": {"gh": "Code hosting"},
"tools": [
  {"name": "issues.list", "source": "gh", "description": "Café", "tags": ["bugs"], "annotations": {"readOnlyHint": true},
   "inputSchema": {"type": "object", "properties": {"repo": {"type": "string"}}}}
]}`

func exported(tb testing.TB, c *catalog.Catalog) string {
	tb.Helper()
	var out bytes.Buffer
	if err := c.Export(&out); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

func TestExportedToolsImportAgain(t *testing.T) {
	tool := catalog.Func("list", "List <issues>.", func(context.Context, issueQuery) (string, error) { return "", nil }).WithApproval()
	tool.Aliases, tool.Examples, tool.ReadOnly = []string{"bugs"}, []string{"what is open?"}, true
	first := exported(t, mustBuild(t, catalog.NewBuilder().Add("gh", tool, "tag").Describe("gh", "Code hosting")))
	again := mustBuild(t, catalog.NewBuilder().ImportJSON([]byte(first), nil))
	if diff := cmp.Diff(first, exported(t, again)); diff != "" || !again.Lookup("gh/list").NeedsApproval() {
		t.Errorf("the round trip lost something: %s", diff)
	}
}

func TestTheDispatcherGetsTheOriginalName(t *testing.T) {
	c := mustBuild(t, catalog.NewBuilder().ImportJSON([]byte(toolsFile), func(_ context.Context, source, name string, arguments json.RawMessage) (catalog.Result, error) {
		return catalog.TextResult(fmt.Sprintf("%s %s %s", source, name, arguments)), nil
	}))
	got, err := c.Lookup("gh/issues.list").Call(t.Context(), []byte("{}"))
	if diff := cmp.Diff(catalog.TextResult("gh issues.list {}"), got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestToolsFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(toolsFile)
	if err != nil {
		t.Fatal(err)
	}
	want := exported(t, mustBuild(t, catalog.NewBuilder().ImportJSON([]byte(toolsFile), nil)))
	for name, text := range map[string]string{
		"byte-order mark": "\uFEFF" + toolsFile, "UTF-16": utf16,
		"CRLF and blank lines": "\r\n\r\n" + strings.ReplaceAll(toolsFile, "\n", "\r\n\r\n"),
	} {
		if diff := cmp.Diff(want, exported(t, mustBuild(t, catalog.NewBuilder().ImportJSON([]byte(text), nil)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestToolsFileErrorsGiveFileAndLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tools.json")
	for text, want := range map[string]string{
		"{\"tools\": [\n{\"name\": }]}":                        "tools.json:2: invalid JSON",
		"[" + strings.Repeat("0,", 5_000_000) + "0]":           "tools.json: more JSON values than the limit",
		`{"servers": []}`:                                      "tools.json:1: no list of tools",
		"{\"tools\": [\n\n{\"name\": \"caf\xe9\"}]}":           "tools.json:3: not UTF-8",
		"[{\"name\": \"a\"},\n{\"name\": \"b\", \"tags\": 1}]": `tools.json:2: "tags" cannot be a JSON number`,
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := catalog.NewBuilder().ImportFile(path, nil).Build()
		if got := fmt.Sprint(err, c.Skipped()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRealCatalogsLoadWhole(t *testing.T) {
	shared := testkit.Shared(t)
	for file, want := range map[string]int{
		"catalogs/github.json":     116, // One more is only for an app's page.
		"catalogs/playwright.json": 24, "data/toole/tools.json": 199, "data/azure-mcp/tools.json": 180,
		"data/bfcl-live/tools.json": 528, "data/seal-tools/tools.json": 4076, "data/mcp-large/tools.json": 6205,
	} {
		c := mustBuild(t, catalog.NewBuilder().ImportFile(filepath.Join(shared, file), nil))
		if c.Len() != want {
			t.Errorf("%s: %d tools, want %d; skipped %v", file, c.Len(), want, c.Skipped())
		}
		for e := range c.All() {
			checkPortable(t, e)
		}
	}
}

func FuzzToolsFile(f *testing.F) {
	f.Add([]byte(toolsFile))
	for text := range forms {
		f.Add([]byte(strings.ReplaceAll(text, "SCHEMA", citySchema)))
	}
	f.Add([]byte(` [{"type":"function","function":{"name":"a b","parameters":{}}}, 3]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := catalog.NewBuilder().ImportJSON(data, nil).Build()
		if err != nil {
			return
		}
		for e := range c.All() {
			checkPortable(t, e)
		}
		again := mustBuild(t, catalog.NewBuilder().ImportJSON([]byte(exported(t, c)), nil))
		if diff := cmp.Diff(wireNames(c), wireNames(again)); diff != "" {
			t.Fatal(diff)
		}
	})
}
