package stdtools_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/examples/stdtools"
)

func ExampleCatalog() {
	cat, err := stdtools.Catalog()
	if err != nil {
		log.Fatal(err)
	}
	result, err := cat.Lookup("units/convert_length").Call(context.Background(), []byte(`{"value": 26.2, "from": "miles", "to": "km"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Parts[0].Text)
	// Output: 42.1648128 kilometers
}

//go:embed testdata/calls.txt
var callsFile string

type knownCall struct{ tool, arguments, want string }

func knownCalls() (calls []knownCall) {
	for line := range strings.Lines(callsFile) {
		if !strings.HasPrefix(line, "#") {
			request, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
			tool, arguments, _ := strings.Cut(request, " ")
			calls = append(calls, knownCall{tool, arguments, strings.ReplaceAll(want, `\n`, "\n")})
		}
	}
	return calls
}

func newCatalog(tb testing.TB) *catalog.Catalog {
	tb.Helper()
	cat, err := stdtools.Catalog()
	if err != nil {
		tb.Fatal(err)
	}
	return cat
}

// call returns a tool's text, or "!" and its error, which must be one that the model can read.
func call(t *testing.T, tool *catalog.Entry, arguments string) string {
	t.Helper()
	result, err := tool.Call(t.Context(), []byte(arguments))
	if err == nil {
		return result.Parts[0].Text
	}
	if _, ok := errors.AsType[*catalog.ToolError](err); !ok {
		t.Errorf("%s %s: the model cannot read the error %v", tool.Name(), arguments, err)
	}
	return "!" + err.Error()
}

func matches(got, want string) bool {
	switch want[0] {
	case '!':
		return strings.HasPrefix(got, "!") && strings.Contains(got, want[1:])
	case '~':
		g, gotErr := strconv.ParseFloat(got, 64)
		w, wantErr := strconv.ParseFloat(want[1:], 64)
		return gotErr == nil && wantErr == nil && cmp.Equal(g, w, cmpopts.EquateApprox(1e-5, 0))
	}
	return got == want
}

func TestToolsGiveKnownResults(t *testing.T) {
	cat := newCatalog(t)
	for _, c := range knownCalls() {
		t.Run(c.tool, func(t *testing.T) {
			tool := cat.Named(c.tool)
			if err := tool.Validate([]byte(c.arguments)); err != nil {
				t.Fatal(err)
			}
			if got := call(t, tool, c.arguments); !matches(got, c.want) {
				t.Errorf("%s = %q, want %q", c.arguments, got, c.want)
			}
		})
	}
}

func TestEveryToolIsReadOnlyAndHasAKnownCall(t *testing.T) {
	cat, known := newCatalog(t), map[string]bool{}
	if cat.Len() < 200 {
		t.Errorf("got %d tools, want at least 200", cat.Len())
	}
	for _, c := range knownCalls() {
		known[c.tool] = true
	}
	for tool := range cat.All() {
		if !tool.ReadOnly() || !known[tool.Name()] {
			t.Errorf("%s: read-only is %t, has a known call is %t", tool.ID(), tool.ReadOnly(), known[tool.Name()])
		}
	}
}

func TestCurrentTimeIsNow(t *testing.T) {
	before := time.Now().Truncate(time.Second)
	got, err := time.Parse("2006-01-02 15:04:05 MST", call(t, newCatalog(t).Named("current_time"), `{}`))
	if err != nil || got.Before(before) || got.After(time.Now()) {
		t.Errorf("got %v, %v; want about %v", got, err, before)
	}
}

func TestOversizedCallsAreRefused(t *testing.T) {
	cat, long := newCatalog(t), strings.Repeat("a", 4000)
	for _, c := range []knownCall{
		{"uppercase", fmt.Sprintf(`{"text":%q}`, long+long+long), "!arguments are over"},
		{"replace_text", fmt.Sprintf(`{"text":%q,"old":"a","new":%[1]q}`, long), "!result would be over"},
	} {
		if got := call(t, cat.Named(c.tool), c.arguments); !matches(got, c.want) {
			t.Errorf("%s = %.80q, want %q", c.tool, got, c.want)
		}
	}
}

func TestExtremeArgumentsGiveAResultOrAReadableError(t *testing.T) {
	cat, notFinite := newCatalog(t), regexp.MustCompile(`^[+-]?(NaN|Inf)`)
	extremes := []string{"0", "-1", "1e308", "-1e308", "5e-324", "9223372036854775807", "-9223372036854775808", `""`, `"\u0000("`, "[]", "[0]", "[1e308,-1e308]"}
	for _, c := range knownCalls() {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(c.arguments), &fields); err != nil {
			t.Fatal(err)
		}
		for name, original := range fields {
			for _, extreme := range extremes {
				fields[name] = json.RawMessage(extreme)
				arguments, err := json.Marshal(fields)
				if err != nil {
					t.Fatal(err)
				}
				if got := call(t, cat.Named(c.tool), string(arguments)); notFinite.MatchString(got) {
					t.Errorf("%s %s = %s", c.tool, arguments, got)
				}
			}
			fields[name] = original
		}
	}
}

func FuzzCall(f *testing.F) {
	cat := newCatalog(f)
	for _, c := range knownCalls() {
		f.Add(c.tool, c.arguments)
	}
	f.Fuzz(func(t *testing.T, name, arguments string) {
		if tool := cat.Named(name); tool != nil {
			call(t, tool, arguments)
		}
	})
}
