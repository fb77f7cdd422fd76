package fit_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
	"github.com/toolcrib/toolcrib/internal/schema"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var everyRule = fit.Rules{Patterns: true, Enums: true, Keys: true}

func declare(rules fit.Rules, schema string) (*fit.Tools, string) {
	tools := &fit.Tools{Rules: rules}
	return tools, tools.Declare(catalog.Definition{Name: "f", Schema: schema}).Schema
}

func TestRefusedKeywordsAreLeftOutAtAnyDepth(t *testing.T) {
	for given, want := range map[string]string{
		`{"type":"string","pattern":"^(?!x)"}`:                             `{"type":"string"}`,
		`{"items":{"anyOf":[{"pattern":"\\p{L}"},{"pattern":"(a)\\1"}]}}`:  `{"items":{"anyOf":[{},{}]}}`,
		`{"not":{"pattern":"(?<=a)b"},"type":"string"}`:                    `{"type":"string"}`,
		`{"patternProperties":{"\\P{L}":{}},"additionalProperties":false}`: `{}`,
		`{"enum":["a","",null],"description":"Kind."}`:                     `{"enum":["a"],"description":"Kind. One of: \"a\", \"\", null."}`,
		`{"type":"integer","enum":[1,2]}`:                                  `{"type":"integer","description":"One of: 1, 2."}`,
		`{"dependencies":{"a":["b"],"b":{"pattern":"(?=a)"}}}`:             `{"dependencies":{"a":["b"],"b":{}}}`,
		`{"components":{"schemas":{"enum":{"pattern":"(?=a)"}}}}`:          `{"components":{"schemas":{"enum":{}}}}`,
		`{"enum":["auto",0]}`:                                              `{"description":"One of: \"auto\", 0."}`,
	} {
		_, got := declare(everyRule, `{"properties":{"p":`+given+`}}`)
		testkit.Equal(t, got, `{"properties":{"p":`+want+`}}`)
	}
}

func TestWhatIsNotRefusedKeepsItsBytes(t *testing.T) {
	const taken = `{"properties": {"pattern":{"pattern":"^(?:a|\\(?!\\\\p)$"},"enum":{"enum":["a"],"default":{"enum":[1],"pattern":"(?=a)"}},"a.b":{"properties":{"$top":{}}}}}`
	_, got := declare(everyRule, taken)
	testkit.Equal(t, got, taken)

	const refused = `{"properties":{"$top":{"enum":[1],"pattern":"(?=a)"}}}`
	_, got = declare(fit.Rules{}, refused)
	testkit.Equal(t, got, refused)
}

func TestIllegalKeysAreRenamedBothWays(t *testing.T) {
	long := strings.Repeat("k", 70)
	tools, got := declare(everyRule, `{"properties":{"$top":{},"top":{},"ids[]":{"description":"IDs."},"名前":{},"`+long+`1":{},"`+long+`2":{}},"required":["$top","top"]}`)
	testkit.Equal(t, gjson.Get(got, "properties.@keys").Raw, `["top_2","top","ids","arg","`+long[:64]+`","`+long[:62]+`_2"]`)
	testkit.Equal(t, gjson.Get(got, "[required,properties.ids.description]").Raw, `[["top_2","top"],"IDs. (Stands for ids[].)"]`)

	const wire, own = `{"top_2": 9007199254740993, "top":1,"ids":{"ids":1}}`, `{"$top": 9007199254740993, "top":1,"ids[]":{"ids":1}}`
	testkit.Equal(t, tools.FromWire("f", wire), own)
	testkit.Equal(t, tools.ToWire("f", own), wire)
	testkit.Equal(t, tools.FromWire("other", wire), wire)
	for _, unchanged := range []string{`{"ids":1,"ids[]":2}`, `{"ids":`} {
		testkit.Equal(t, tools.FromWire("f", unchanged), unchanged)
	}

	tools.Declare(catalog.Definition{Name: "f", Schema: `{"properties":{"ids":{}}}`})
	testkit.Equal(t, tools.FromWire("f", wire), wire)
}

func TestReferencesStillResolveAfterRenaming(t *testing.T) {
	_, wire := declare(everyRule, `{"type":"object","properties":{"$n":{"type":"integer"},"copy":{"$ref":"#/properties/$n"},"next":{"$ref":"#"}},"required":["$n"]}`)
	shown, err := schema.Prepare(wire)
	if err != nil {
		t.Fatal(err)
	}
	for arguments, valid := range map[string]bool{`{"n":1,"copy":2,"next":{"$n":3}}`: true, `{"n":1,"copy":"x"}`: false, `{"n":1,"next":{"n":3}}`: false} {
		if _, err := shown.Correct(arguments); (err == nil) != valid {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}

// FuzzDeclare checks that any schema of a catalog is fitted to JSON with legal keys, which map back.
func FuzzDeclare(f *testing.F) {
	f.Add(`{"properties":{"$top":{"enum":[1]},"top":{"pattern":"(?=a)"},"":{"$ref":"#"}},"required":["$top"]}`)
	legal := regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	f.Fuzz(func(t *testing.T, raw string) {
		prepared, err := schema.Prepare(raw)
		if err != nil {
			return
		}
		tools, wire := declare(everyRule, prepared.Wire)
		if !json.Valid([]byte(wire)) {
			t.Fatalf("not JSON: %s", wire)
		}
		own := gjson.Get(prepared.Wire, "properties.@keys").Array()
		for i, key := range gjson.Get(wire, "properties.@keys").Array() {
			back := gjson.Get(tools.FromWire("f", "{"+key.Raw+":1}"), "@keys.0").Str
			if !legal.MatchString(key.Str) || back != own[i].Str {
				t.Errorf("%s is sent as %s, and comes back as %q", own[i].Raw, key.Raw, back)
			}
		}
	})
}
