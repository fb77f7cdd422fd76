package catalog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"github.com/toolcrib/toolcrib/catalog"
)

// outcome validates and calls as the binder does, and returns the result's text or the error's.
func outcome(t *testing.T, e *catalog.Entry, arguments string) string {
	t.Helper()
	if err := e.Validate([]byte(arguments)); err != nil {
		return err.Error()
	}
	result, err := e.Call(t.Context(), []byte(arguments))
	if err != nil {
		return err.Error()
	}
	return result.Parts[0].Text
}

func refusal[In any]() string {
	_, err := catalog.NewBuilder().Add("", catalog.Func("t", "", func(context.Context, In) (string, error) { return "", nil })).Build()
	return fmt.Sprint(err)
}

type (
	Payment struct {
		Amount int `json:"amount" jsonschema:"maximum=100000"`
	}
	Sender    struct{ ID string }
	Recipient struct{ ID string }
	Paging    struct {
		Size int `json:"size,omitempty" jsonschema:"default=20"`
	}
	hiddenBase struct{ Name string }
	bareTime   time.Time
)

// calendarDay reads a JSON string, though it is a struct.
type calendarDay struct{ Day int }

func (d *calendarDay) UnmarshalJSON(data []byte) error {
	parsed, err := time.Parse(`"2006-01-02"`, string(data))
	d.Day = parsed.Day()
	return err
}

// maybe reads what its value reads, and does not say so.
type maybe[T any] struct {
	Value T
	Set   bool
}

func (m *maybe[T]) UnmarshalJSON(data []byte) error {
	m.Set = true
	return json.Unmarshal(data, &m.Value)
}

// aliased is a maybe that says what it reads.
type aliased[T any] struct{ maybe[T] }

func (aliased[T]) JSONSchemaAlias() any { return new(T) }

// checkedRange reads its Go shape, and only adds a check.
type checkedRange struct{ Low, High int }

func (r *checkedRange) UnmarshalJSON(data []byte) error {
	type plain checkedRange
	if err := json.Unmarshal(data, (*plain)(r)); err != nil || r.Low <= r.High {
		return err
	}
	return errors.New("the range is upside down")
}

// mislabelled claims to be a string, and has no method to read one.
type mislabelled int

func (*mislabelled) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// labels gives the same schema to every field of its type.
type labels []string

var labelsSchema = &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}

func (labels) JSONSchema() *jsonschema.Schema { return labelsSchema }

func TestOneFieldsTagsDoNotChangeAnotherOfItsType(t *testing.T) {
	type input struct {
		Short labels `jsonschema:"maxLength=1"`
		Any   labels
	}
	const arguments = `{"Short":["a"],"Any":["long"]}`
	if diff := cmp.Diff(arguments, outcome(t, entryFor[input](t), arguments)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatTheSchemaShowsReachesTheHandler(t *testing.T) {
	type refund struct {
		Amount int `json:"amount" jsonschema:"maximum=100"`
		Payment
	}
	type defaults struct {
		DryRun bool    `json:"dry_run" jsonschema:"optional,default=true"`
		Ports  []int   `json:"ports,omitempty" jsonschema:"default=80,default=443"`
		Page   Paging  `json:"page,omitzero"`
		Other  *Paging `json:"other,omitempty"`
	}
	type tags struct {
		Size int               `json:"size,omitempty" jsonschema:"minimum=1, maximum=10"`
		Unit string            `json:"unit,omitempty" enum:"cm, inch"`
		Grid [][]int           `json:"grid,omitempty" jsonschema:"maximum=9"`
		Mode map[string]string `json:"mode,omitempty" jsonschema:"enum=r,enum=w"`
	}
	type numbers struct {
		Small  int8            `json:"small,omitempty"`
		Count  uint            `json:"count,omitempty"`
		Big    int64           `json:"big,omitempty"`
		Quoted int8            `json:"quoted,omitempty,string"`
		ByPort map[uint16]bool `json:"by_port,omitempty"`
	}
	type custom struct {
		Day   calendarDay   `json:"day,omitzero" jsonschema:"type=string,format=date"`
		Limit aliased[int]  `json:"limit,omitzero"`
		Range *checkedRange `json:"range,omitempty"`
		Level slog.Level    `json:"level,omitempty"`
	}
	type cased struct {
		Lower string `json:"id,omitempty"`
		Upper string `json:"ID,omitempty"`
	}
	for _, c := range []struct {
		entry           *catalog.Entry
		arguments, want string
	}{
		{entryFor[refund](t), `{"amount":5000}`, "at '/amount': maximum: got 5,000, want 100"},
		{entryFor[defaults](t), `{}`, `{"dry_run":true,"ports":[80,443],"page":{"size":20}}`},
		{entryFor[defaults](t), `{"dry_run":null,"ports":[1],"other":{}}`, `{"dry_run":true,"ports":[1],"page":{"size":20},"other":{"size":20}}`},
		{entryFor[defaults](t), `{"dry_run":false,"ports":[],"page":{"size":0}}`, `{"dry_run":false}`},
		{entryFor[map[string][]Paging](t), `{"a":[{},{"size":5.0}]}`, `{"a":[{"size":20},{"size":5}]}`},
		{entryFor[tags](t), `{"size":11}`, "at '/size': maximum: got 11, want 10"},
		{entryFor[tags](t), `{"unit":"mile"}`, "at '/unit': value must be one of 'cm', 'inch'"},
		{entryFor[tags](t), `{"grid":[[10]]}`, "at '/grid/0/0': maximum: got 10, want 9"},
		{entryFor[tags](t), `{"mode":{"a":"x"}}`, "at '/mode/a': value must be one of 'r', 'w'"},
		{entryFor[numbers](t), `{"small":128}`, "at '/small': maximum: got 128, want 127"},
		{entryFor[numbers](t), `{"count":-1}`, "at '/count': minimum: got -1, want 0"},
		{entryFor[numbers](t), `{"big":1e19}`, `Invalid arguments: the number 10000000000000000000 does not fit "big", which holds int64 values`},
		{entryFor[numbers](t), `{"quoted":"-128","by_port":{"65535":true}}`, `{"quoted":"-128","by_port":{"65535":true}}`},
		{entryFor[numbers](t), `{"by_port":{"65536":true}}`, "at '/by_port': additional properties '65536' not allowed"},
		{entryFor[custom](t), `{"day":"2024-01-02","limit":3.0,"level":"WARN"}`, `{"day":{"Day":2},"limit":{"Value":3,"Set":true},"level":"WARN"}`},
		{entryFor[custom](t), `{"range":{"Low":2,"High":1}}`, "Invalid arguments: the range is upside down"},
		{entryFor[cased](t), `{"ID":"A","id":"a"}`, `{"id":"a","ID":"A"}`},
		{entryFor[cased](t), `{"Id":"A"}`, `the key "Id" must be written "ID"`},
	} {
		if diff := cmp.Diff(c.want, outcome(t, c.entry, c.arguments)); diff != "" {
			t.Errorf("%s: %s", c.arguments, diff)
		}
	}
}

func TestNumbersInAnInterfaceAreFloatsUnlessThatLosesDigits(t *testing.T) {
	var got map[string]any
	tool := catalog.Func("t", "", func(_ context.Context, in struct{ Where map[string]any }) (string, error) {
		got = in.Where
		return "", nil
	})
	_, err := tool.Handler(t.Context(), []byte(`{"Where":{"id":1234567890123456789,"list":[7,{"mole":6.02e23,"huge":1e400}]}}`))
	want := map[string]any{"id": json.Number("1234567890123456789"), "list": []any{7.0, map[string]any{"mole": 6.02e23, "huge": json.Number("1e400")}}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestFuncRefusesTypesThatWouldSilentlyMislead(t *testing.T) {
	type route struct {
		Sender
		Recipient
	}
	for want, got := range map[string]string{
		"field Wait: a time.Duration":                refusal[struct{ Wait time.Duration }](),
		"field Link: encoding/json cannot read a":    refusal[struct{ Link *url.URL }](),
		"Sender.ID and Recipient.ID are both named":  refusal[route](),
		"field Trip.Legs: the fields Sender.ID":      refusal[struct{ Trip struct{ Legs []route } }](),
		"field Day: catalog_test.calendarDay has":    refusal[struct{ Day calendarDay }](),
		"field Names: catalog_test.maybe[string]":    refusal[struct{ Names map[string]maybe[string] }](),
		"field Value: catalog_test.maybe[interface":  refusal[struct{ Value maybe[any] }](),
		"field Kind: the schema says string":         refusal[struct{ Kind mislabelled }](),
		"field Body: encoding/json cannot read the":  refusal[struct{ Body io.Reader }](),
		"field Odds: encoding/json cannot read a ma": refusal[struct{ Odds map[float64]int }](),
		"field hiddenBase.Name: encoding/json":       refusal[struct{ *hiddenBase }](),
		"field At: catalog_test.bareTime has no":     refusal[struct{ At bareTime }](),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
