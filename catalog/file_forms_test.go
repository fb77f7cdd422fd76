package catalog_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
)

const citySchema = `{"type":"object","properties":{"city":{"type":"string","description":"Where."}},"required":["city"]}`

func imported(tb testing.TB, text string) *catalog.Catalog {
	tb.Helper()
	return mustBuild(tb, catalog.NewBuilder().ImportJSON([]byte(strings.ReplaceAll(text, "SCHEMA", citySchema)), nil))
}

// forms holds one tool as each format writes it, and whether it then needs approval.
var forms = map[string]bool{
	`{"tools":[{"name":"book","inputSchema":SCHEMA}]}`:                                                        true,
	`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"book","inputSchema":SCHEMA}]}}`:                      true,
	`[{"Name":"book","InputSchema":SCHEMA}]`:                                                                  true,
	`[{"name":"book","input_schema":SCHEMA,"annotations":null}]`:                                              true,
	`[{"name":"book","input_schema":SCHEMA},{"name":"list","annotations":{"read_only_hint":true}}]`:           true,
	`[{"type":"mcp_list_tools","tools":[{"name":"book","input_schema":SCHEMA}]}]`:                             true,
	`[{"name":"book","arguments":[{"name":"city","type":"string","desc":"Where."}]}]`:                         true,
	`[{"name":"book","input_schema":SCHEMA}]`:                                                                 true,
	`{"tools":[{"name":"book","input_schema":SCHEMA}],"next_cursor":null}`:                                    true,
	`{"messages":[],"tools":[{"name":"book","inputSchema":SCHEMA}]}`:                                          true,
	`[{"type":"custom","name":"book","input_schema":SCHEMA}]`:                                                 false,
	`{"messages":[],"tools":[{"name":"book","input_schema":SCHEMA,"cache_control":{"type":"ephemeral"}}]}`:    false,
	`[{"type":"function","function":{"name":"book","parameters":SCHEMA}}]`:                                    false,
	`[{"type":"function","name":"book","parameters":SCHEMA}]`:                                                 false,
	`{"functions":[{"name":"book","parameters":` + fmt.Sprintf("%q", citySchema) + `}]}`:                      false,
	`[{"name":"book","parameters":null,"parametersJsonSchema":SCHEMA}]`:                                       false,
	`{"tools":[{"functionDeclarations":[{"name":"book","parameters":SCHEMA}]}]}`:                              false,
	`{"function_declarations":[{"name":"book","parameters_json_schema":SCHEMA}]}`:                             false,
	`{"toolConfig":{"tools":[{"toolSpec":{"name":"book","inputSchema":{"json":SCHEMA}}},{"cachePoint":{}}]}}`: false,
	`[{"name":"book","parameters":[{"name":"city","type":"string","description":"Where.","required":true}]}]`: false,
}

func TestEveryFormGivesTheSameTool(t *testing.T) {
	for text, needsApproval := range forms {
		c := imported(t, text)
		e := c.Lookup("book")
		if e == nil || len(c.Skipped()) > 0 {
			t.Errorf("%s: skipped %v", text, c.Skipped())
		} else if e.Definition().Schema != citySchema || e.NeedsApproval() != needsApproval {
			t.Errorf("%s: schema %s, needs approval %v", text, e.Definition().Schema, e.NeedsApproval())
		}
	}
}

func TestParametersByNameAndOptionalArguments(t *testing.T) {
	for _, parameters := range []string{
		`"parameter_definitions":{"city":{"type":"str","required":true},"type":{"type":"int"}}`,
		`"arguments":[{"name":"city","type":"string"},{"name":"type","type":"integer","optional":true}]`,
	} {
		e := imported(t, `[{"name":"book",`+parameters+`}]`).Lookup("book")
		for arguments, valid := range map[string]bool{`{"city":"Oslo"}`: true, `{}`: false, `{"city":"Oslo","type":"x"}`: false} {
			if err := e.Validate(json.RawMessage(arguments)); (err == nil) != valid {
				t.Errorf("%s with %s: %v", parameters, arguments, err)
			}
		}
	}
}

func TestASchemaWithoutPropertiesIsStillASchema(t *testing.T) {
	const schema = `{"type":"object","examples":[{"a":1}],"dependentRequired":{"a":["b"]}}`
	e := imported(t, `[{"name":"book","inputSchema":`+schema+`}]`).Lookup("book")
	if e == nil || e.Validate(json.RawMessage(`{"a":1}`)) == nil {
		t.Error("the schema was not read as one")
	}
}

func TestGeminisQuotedNumbersInAnEnumAreNumbers(t *testing.T) {
	e := imported(t, `[{"name":"book","parameters":{"type":"OBJECT","properties":{"room":{"type":"INTEGER","enum":["101","201"]}}}}]`).Lookup("book")
	if diff := cmp.Diff(`{"type":"object","properties":{"room":{"type":"integer","enum":[101,201]}}}`, e.Definition().Schema); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownFormsAreReported(t *testing.T) {
	for members, want := range map[string]string{
		`"inputs":{"city":{"type":"string"}}`:                     `"inputs" are in a form that is not known`,
		`"spec":SCHEMA`:                                           `"spec"`,
		`"args":["city"]`:                                         `"args"`,
		`"inputSchema":{},"params":[{"name":"city"}]`:             `"params"`,
		`"parameters":["city"]`:                                   `"parameters"`,
		`"parameters":"city: string"`:                             `"parameters"`,
		`"parameters":{"_def":{"typeName":"ZodObject"}}`:          `"parameters"`,
		`"parameters":{"type":"object","city":{"type":"string"}}`: `"parameters"`,
		`"type":"custom","format":{"type":"grammar"}`:             `type "custom" is not a function`,
		`"type":"bash_20250124"`:                                  `type "bash_20250124" is not a function`,
		`"enabled":false`:                                         `switches it off`,
		`"needsApproval":"yes"`:                                   `"needsApproval" cannot be a JSON string`,
	} {
		c := imported(t, `[{"name":"book",`+members+`},{"name":"ping","keywords":["a"],"metadata":{"v":1}}]`)
		if got := fmt.Sprint(c.Skipped()); c.Len() != 1 || c.Lookup("ping") == nil || !strings.Contains(got, want) {
			t.Errorf("%s: %d tools, and skipped %s", members, c.Len(), got)
		}
	}
}

func TestApprovalMarks(t *testing.T) {
	for _, test := range []struct {
		file, tool string
		want       bool
	}{
		{``, ``, true},
		{``, `,"annotations":{"title":"Merge"}`, true},
		{``, `,"annotations":{"readOnlyHint":"true"}`, true},
		{``, `,"annotations":{"readOnlyHint":true}`, false},
		{``, `,"annotations":{"read_only_hint":true}`, false},
		{``, `,"annotations":{"destructiveHint":false}`, false},
		{``, `,"needsApproval":false,"annotations":{"destructiveHint":true}`, false},
		{``, `,"needs_approval":true,"annotations":{"readOnlyHint":true}`, true},
		{``, `,"type":"function","requireApproval":true`, true},
		{``, `,"type":"function","needsAproval":true`, true},
		{``, `,"source":"","requires_confirmation":true`, true},
		{`"needsApproval":false,`, ``, false},
		{`"needsApproval":false,`, `,"needsApproval":true`, true},
		{`"needsApproval":false,`, `,"annotations":{"destructiveHint":true}`, true},
		{`"needsApproval":true,`, `,"needsApproval":false`, true},
	} {
		text := `{` + test.file + `"tools":[{"name":"merge"` + test.tool + `}]}`
		c := imported(t, text)
		if got := c.Lookup("merge").NeedsApproval(); got != test.want {
			t.Errorf("%s: needs approval is %v", text, got)
		}
		if got := imported(t, exported(t, c)).Lookup("merge").NeedsApproval(); got != test.want {
			t.Errorf("%s: after an export, needs approval is %v", text, got)
		}
	}
}

func TestAFileInOurOwnFormGuardsOnlyWhatItMarks(t *testing.T) {
	for text, want := range map[string]bool{
		`{"tools":[{"source":"billing","name":"refund","inputSchema":SCHEMA}]}`:             false,
		`{"sources":{"billing":"Payments"},"tools":[{"name":"refund"}]}`:                    false,
		`{"tools":[{"source":"billing","name":"refund","needsApproval":true}]}`:             true,
		`{"tools":[{"source":"billing","name":"refund","annotations":{"title":"Refund"}}]}`: true,
	} {
		if got := slices.Collect(imported(t, text).All())[0].NeedsApproval(); got != want {
			t.Errorf("%s: needs approval is %v", text, got)
		}
	}
	listing := mustBuild(t, catalog.NewBuilder().ImportJSONAs("billing", []byte(`{"tools":[{"name":"refund"}]}`), nil))
	if !listing.Lookup("billing/refund").NeedsApproval() {
		t.Error("a source given in code lifted the guard of a saved listing")
	}
}

func TestAnExportKeepsDetailsAndTimeouts(t *testing.T) {
	const details = `{"title":"Book","annotations":{"openWorldHint":false},"outputSchema":{"type":"object"},"icons":[],"_meta":{"a":1}}`
	tool := catalog.Tool{Name: "book", Timeout: 90 * time.Second, MCP: json.RawMessage(details)}
	e := imported(t, exported(t, mustBuild(t, catalog.NewBuilder().Import("s", tool)))).Lookup("s/book")
	if string(e.MCP()) != details || e.Timeout() != tool.Timeout || e.NeedsApproval() {
		t.Errorf("details %s, timeout %v, needs approval %v", e.MCP(), e.Timeout(), e.NeedsApproval())
	}
}

func TestSourcesOfAFile(t *testing.T) {
	c := mustBuild(t, catalog.NewBuilder().ImportJSONAs("shop", []byte(`[{"name":"a"},{"name":"b","source":"own"},
		{"type":"namespace","name":"crm","description":"Customers","tools":[{"type":"function","name":"c"}]}]`), nil))
	var ids []string
	for e := range c.All() {
		ids = append(ids, e.ID())
	}
	if diff := cmp.Diff([]string{"crm/c", "own/b", "shop/a"}, ids); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]catalog.Source{{Name: "crm", Description: "Customers"}, {Name: "own"}, {Name: "shop"}}, c.Sources(nil)); diff != "" {
		t.Error(diff)
	}
}

func TestAFileCannotClaimOurNames(t *testing.T) {
	c := imported(t, `[{"source":"toolcrib","name":"request_tools"},{"name":"toolcrib/request_tools"},{"source":"toolcrib","name":"x"},
		{"name":"request_tools"},{"name":"call_tool"},{"name":"call_read_tool"},{"name":"toolcrib_x"}]`)
	if got := strings.Count(fmt.Sprint(c.Skipped()), "is reserved"); c.Len() != 0 || got != 7 {
		t.Errorf("%d tools, and skipped %v", c.Len(), c.Skipped())
	}
}

func TestImportNamedKeepsTheWireName(t *testing.T) {
	b := catalog.NewBuilder()
	for i, wireName := range []string{"mcp__gh.search:v1", "", "a b", "request_tools", strings.Repeat("a", 129)} {
		b.ImportNamed("gh", wireName, catalog.Tool{Name: fmt.Sprint("tool", i)})
	}
	c := mustBuild(t, b)
	if e := c.Named("mcp__gh.search:v1"); e == nil || e.ID() != "gh/tool0" || len(c.Skipped()) != 4 {
		t.Errorf("%d tools, and skipped %v", c.Len(), c.Skipped())
	}
}

func TestAZeroLiveIsEmpty(t *testing.T) {
	var live catalog.Live
	calls := 0
	defer live.Watch(func(c *catalog.Catalog) {
		if calls++; c == nil || c.Len() != 0 {
			t.Errorf("a watcher got %v", c)
		}
	})()
	live.Replace(nil)
	if calls != 2 || live.Catalog() == nil {
		t.Errorf("%d calls, and the catalog is %v", calls, live.Catalog())
	}
}
