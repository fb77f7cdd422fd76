package goschema_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"github.com/toolcrib/toolcrib/internal/goschema"
	"github.com/toolcrib/toolcrib/internal/schema"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// withField returns a struct type whose one field F has this tag and the type of example.
func withField(example any, tag string) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeOf(example), Tag: reflect.StructTag(tag)}})
}

func TestATagThatWouldMisleadIsRefused(t *testing.T) {
	for _, c := range []struct {
		example   any
		tag, want string
	}{
		{0, `jsonschema:"min=1"`, "did you mean minimum"},
		{"", `jsonschema:"maxlength=3"`, "did you mean maxLength"},
		{"", `jsonschema:"colour=red"`, "jsonschema_extras"},
		{"", `jsonschema:"The user's name"`, "not key=value"},
		{"", `jsonschema:"pattern=^a{3,5}$"`, "not key=value"},
		{"", `jsonschema:"pattern=^\d+$"`, "backslash doubled"},
		{"", `json:"f",jsonschema:"enum=a"`, "malformed"},
		{"", `json: "f"`, "malformed"},
		{"", `jsonschema_descriptio:"x"`, "did you mean jsonschema_description"},
		{"", `jsonSchema:"enum=a"`, "did you mean jsonschema"},
		{"", `json:"it's"`, "ignores the name"},
		{"", `json:",string"`, "quote a string twice"},
		{"", `jsonschema:"pattern=("`, "pattern=("},
		{"", `jsonschema:"minimum=1"`, "no effect on a JSON string"},
		{"", `jsonschema:"enum=a,default=b"`, "not in the enum"},
		{"", `required:"yes please"`, "true or false"},
		{0, `json:",string" jsonschema:"maximum=5"`, "no effect on a JSON string"},
		{0, `jsonschema:"maximum=ten"`, "must be a number"},
		{0, `jsonschema:"enum=1.5"`, "cannot be read"},
		{0, `jsonschema:"minimum=1,default=0"`, "outside the limits"},
		{0, `jsonschema:"type=string"`, "the schema says string"},
		{0, `jsonschema:"oneof_type=string;integer"`, "the schema says string"},
		{int8(0), `jsonschema:"maximum=1000"`, "outside the range of int8"},
		{[2]int{}, `jsonschema:"maxItems=3"`, "exactly 2"},
		{time.Time{}, `jsonschema:"format=date"`, "only the format date-time"},
		{netip.Addr{}, `jsonschema:"default=home"`, "default home"},
		{struct{ A int }{}, `json:",inline"`, "ignores inline"},
	} {
		_, err := goschema.InputOf(withField(c.example, c.tag))
		if got := fmt.Sprint(err); !strings.Contains(got, "field F: ") || !strings.Contains(got, c.want) {
			t.Errorf("%T %s: got %s, want %s", c.example, c.tag, got, c.want)
		}
	}
}

type (
	Audit struct {
		Note  string `json:"note"`
		Actor string `json:"actor"`
	}
	colour string
	folder struct {
		Files []file `json:"files"`
	}
	file struct {
		Parent *folder `json:"parent,omitempty" jsonschema_description:"Its folder."`
	}
)

func (colour) JSONSchemaExtend(s *jsonschema.Schema) { s.Enum = []any{"red"} }

// Saved conversations hold schemas, so one that changes costs them their cache.
func TestSchemasThatAreRightKeepInvopopsBytes(t *testing.T) {
	type everything struct {
		Audit
		Note   string            `json:"note" jsonschema:"title=Note,description=A <b>\\, c,minLength=1,maxLength=9,pattern=^a{1\\,2},example=a"`
		State  string            `json:"state,omitempty" jsonschema:"enum=open,enum=closed,default=open,required" jsonschema_description:"Which."`
		Count  int64             `json:"count,omitzero" jsonschema:"exclusiveMinimum=0,maximum=10,multipleOf=2,default=2"`
		Byte   uint8             `jsonschema:"minimum=1,maximum=5"`
		Level  int8              `jsonschema:"enum=1,enum=2"`
		Rate   *float32          `jsonschema:"nullable,minimum=0.5"`
		Dry    bool              `jsonschema:"default=false" jsonschema_extras:"x-hint=a,x-hint=b,x-on=true"`
		Labels []string          `jsonschema:"minItems=1,uniqueItems=true,enum=a,enum=b,default=a,format=word"`
		Pair   [2]float64        `jsonschema:"anyof_required=place"`
		ByName map[string]string `jsonschema:"anyof_required=names"`
		ByID   map[int]Audit
		Free   map[string]any
		Either any `jsonschema:"oneof_type=string;integer"`
		Data   []byte
		Raw    json.RawMessage
		At     *time.Time
		Colour colour
		Plain  []struct {
			When time.Time `json:"<when>" jsonschema_description:"A <b> & \"c\"."`
			Size int       `jsonschema:"minimum=1,maximum=5,enum=1,enum=2"`
		}
		Secret  string `json:"-"`
		Private string `jsonschema:"-"`
	}
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true}
	want := reflector.Reflect(everything{})
	want.Version = ""
	wantJSON, err := want.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	const folderSchema = `"properties":{"files":{"items":{"$ref":"#/$defs/T1"},"type":"array"}},"additionalProperties":false,"type":"object","required":["files"]`
	for goType, want := range map[reflect.Type]string{
		reflect.TypeFor[everything](): string(wantJSON),
		reflect.TypeFor[folder](): `{"$defs":{"T1":{"properties":{"parent":{"$ref":"#/$defs/T2","description":"Its folder."}},"additionalProperties":false,"type":"object"},` +
			`"T2":{` + folderSchema + `}},` + folderSchema + `}`,
	} {
		got, err := goschema.InputOf(goType)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, string(got.Schema)); diff != "" {
			t.Errorf("%s: %s", goType, diff)
		}
	}
}

// fruit has choices that change while the program runs.
type fruit string

var inSeason = []any{"apple"}

func (fruit) JSONSchemaExtend(s *jsonschema.Schema) { s.Enum = inSeason }

func TestATypeThatDescribesItselfIsAskedEachTime(t *testing.T) {
	for _, name := range []string{"pear", "plum"} {
		inSeason = []any{name}
		testkit.Contains(t, string(testkit.Must(goschema.InputOf(withField(fruit(""), ""))).Schema), name)
	}
}

func FuzzTagsAndArguments(f *testing.F) {
	f.Add(`json:"f,omitempty" jsonschema:"minimum=1, default=2"`, `{"f":null}`)
	f.Add(`enum:"1,2" required:"false"`, `{"F":2.0}`)
	f.Fuzz(func(t *testing.T, tag, arguments string) {
		goType := withField(int16(0), tag)
		input, err := goschema.InputOf(goType)
		if err != nil {
			return
		}
		prepared, err := schema.Prepare(string(input.Schema))
		if err != nil || strings.Contains(tag, "extras") { // extras are the app's own word
			return
		}
		if arguments, err = prepared.Correct(arguments); err != nil {
			return
		}
		if err := input.Decode([]byte(arguments), reflect.New(goType).Interface()); err != nil {
			t.Fatalf("%s allows %s, which gives %v", input.Schema, arguments, err)
		}
	})
}
