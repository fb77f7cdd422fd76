package catalog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func entryFor[In any](tb testing.TB) *catalog.Entry {
	tb.Helper()
	tool := catalog.Func("t", "", func(_ context.Context, in In) (In, error) { return in, nil })
	return mustBuild(tb, catalog.NewBuilder().Add("", tool)).Lookup("t")
}

type issueQuery struct {
	State string `json:"state" jsonschema:"enum=open,enum=closed" jsonschema_description:"Open, or closed."`
	Page  struct {
		Size int `json:"size" jsonschema:"minimum=1"`
	} `json:"page,omitzero"`
}

type treeNode struct {
	Label    string      `json:"label"`
	Children []*treeNode `json:"children,omitempty"`
}

func TestFuncSchemas(t *testing.T) {
	for name, c := range map[string]struct {
		entry *catalog.Entry
		want  string
	}{
		"tags, in field order": {entryFor[*issueQuery](t), `{"properties":{"state":{"type":"string","enum":["open","closed"],"description":"Open, or closed."},` +
			`"page":{"properties":{"size":{"type":"integer","minimum":1}},"additionalProperties":false,"type":"object","required":["size"]}},` +
			`"additionalProperties":false,"type":"object","required":["state"]}`},
		"no arguments": {entryFor[struct{}](t), `{"properties":{},"additionalProperties":false,"type":"object"}`},
		"map":          {entryFor[map[string]any](t), `{"type":"object","properties":{}}`},
		"text types": {entryFor[struct {
			At   time.Time
			Addr netip.Addr
			Any  any
		}](t), `{"properties":{"At":{"type":"string","format":"date-time"},"Addr":{"type":"string"},"Any":{}},"additionalProperties":false,"type":"object","required":["At","Addr","Any"]}`},
	} {
		if diff := cmp.Diff(c.want, c.entry.Definition().Schema); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRecursiveTypesValidateAtEveryDepth(t *testing.T) {
	type forest struct {
		Root treeNode `json:"root"`
	}
	for e, shape := range map[*catalog.Entry]string{entryFor[treeNode](t): "%s", entryFor[forest](t): `{"root":%s}`} {
		tree := func(leaf string) []byte {
			return fmt.Appendf(nil, shape, `{"label":"a","children":[{"label":"b","children":[{"label":`+leaf+`}]}]}`)
		}
		if err := e.Validate(tree(`"c"`)); err != nil {
			t.Error(err)
		}
		if e.Validate(tree("3")) == nil {
			t.Errorf("a bad leaf passed %s", e.Definition().Schema)
		}
	}
}

func TestFuncResults(t *testing.T) {
	image := catalog.Image("image/png", []byte{1})
	for _, c := range []struct {
		out  any
		want catalog.Result
	}{
		{"a < b", catalog.TextResult("a < b")},
		{map[string]string{"k": "a < b"}, catalog.TextResult(`{"k":"a < b"}`)},
		{image, catalog.Result{Parts: []catalog.Part{image}}},
		{[]catalog.Part{image, image}, catalog.Result{Parts: []catalog.Part{image, image}}},
		{catalog.Result{IsError: true}, catalog.Result{IsError: true}},
	} {
		got, err := catalog.Func("t", "", func(context.Context, struct{}) (any, error) { return c.out, nil }).Handler(t.Context(), json.RawMessage("{}"))
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%v: %v %s", c.out, err, diff)
		}
	}
}

func TestArgumentsThatDoNotFitTheGoTypeAreTheModelsMistake(t *testing.T) {
	_, err := entryFor[struct{ N int8 }](t).Call(t.Context(), json.RawMessage(`{"N":300}`))
	if _, ok := errors.AsType[*catalog.ToolError](err); !ok {
		t.Errorf("got %v, want a ToolError", err)
	}
}

type secretive struct{ panics bool }

func (s secretive) MarshalJSON() ([]byte, error) {
	if s.panics {
		panic("hunter2")
	}
	return nil, errors.New("hunter2")
}

func TestAMissingValueIsNotTakenForZero(t *testing.T) {
	_, err := entryFor[issueQuery](t).Call(t.Context(), []byte(`{}`))
	testkit.Contains(t, err, "missing property 'state'")
}

func TestAResultThatCannotBeEncodedIsStillASuccess(t *testing.T) {
	for _, out := range []any{math.NaN(), map[string]any{"next": func() {}}, secretive{}, secretive{panics: true}} {
		got, err := catalog.Func("t", "", func(context.Context, struct{}) (any, error) { return out, nil }).Handler(t.Context(), []byte("{}"))
		if err != nil || got.IsError || !strings.HasPrefix(got.Parts[0].Text, "The call succeeded") || strings.Contains(got.Parts[0].Text, "hunter2") {
			t.Errorf("%T: got %+v, %v", out, got, err)
		}
	}
}
