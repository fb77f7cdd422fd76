package goschema_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/goschema"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// For random struct types, arguments that are drawn from the schema alone must
// pass, must give what encoding/json gives, and must all come back when it
// encodes the result. So no property is refused, lost or put in another field.
func TestSchemasAgreeWithEncodingJSON(t *testing.T) {
	built := 0
	for seed := range uint64(400) {
		random := chooser{rand.New(rand.NewPCG(seed, 1))}
		goType := random.structType(3)
		input, err := goschema.InputOf(goType)
		if err != nil {
			if !strings.Contains(err.Error(), "are both named") {
				t.Errorf("seed %d: %s: %v", seed, goType, err)
			}
			continue
		}
		built++
		for range 5 {
			if err := checkAgainstJSON(goType, input, random); err != nil {
				t.Fatalf("seed %d: %v\ntype: %s\nschema: %s", seed, err, goType, input.Schema)
			}
		}
	}
	if built < 200 {
		t.Errorf("only %d types had a schema", built)
	}
}

func checkAgainstJSON(goType reflect.Type, input *goschema.Input, random chooser) error {
	prepared, err := schema.Prepare(string(input.Schema))
	if err != nil {
		return err
	}
	root := gjson.ParseBytes(input.Schema)
	sent, meant := random.arguments(root, root, 0)
	if _, err := prepared.Correct(sent); err != nil {
		return fmt.Errorf("%s is refused: %w", sent, err)
	}
	got, want := reflect.New(goType).Interface(), reflect.New(goType).Interface()
	if err := input.Decode([]byte(sent), got); err != nil {
		return fmt.Errorf("%s is not read: %w", sent, err)
	}
	if err := json.Unmarshal([]byte(meant), want); err != nil {
		return fmt.Errorf("encoding/json refuses %s: %w", meant, err)
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%s gives %s, want %s", sent, plain.JSON(got), plain.JSON(want))
	}
	return cameBack(gjson.Parse(meant), gjson.Parse(plain.JSON(got)))
}

// cameBack checks that every value in sent is at the same place in encoded.
func cameBack(sent, encoded gjson.Result) error {
	if sent.Type != gjson.JSON {
		if sent.Raw != encoded.Raw {
			return fmt.Errorf("%s came back as %q", sent.Raw, encoded.Raw)
		}
		return nil
	}
	for key, inner := range sent.ForEach {
		if err := cameBack(inner, encoded.Get(gjson.Escape(key.String()))); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

type chooser struct{ *rand.Rand }

func oneOf[T any](c chooser, choices ...T) T { return choices[c.IntN(len(choices))] }

type chain struct {
	Size uint16 `json:"size" jsonschema:"optional,default=7"`
	Next *chain `json:"next,omitempty"`
}

func (c chooser) goType(depth int) reflect.Type {
	switch choice := c.IntN(10); {
	case depth == 0 || choice < 5:
		return reflect.TypeOf(oneOf[any](c, "", true, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint16(0), uint32(0), uint64(0),
			0.0, float32(0), json.Number(""), time.Time{}, netip.Addr{}, []byte{}, []any{}, &chain{}))
	case choice == 5:
		return reflect.PointerTo(c.goType(depth - 1))
	case choice == 6:
		return oneOf(c, reflect.SliceOf(c.goType(depth-1)), reflect.ArrayOf(2, c.goType(depth-1)))
	case choice == 7:
		return reflect.MapOf(reflect.TypeOf(oneOf[any](c, "", 0, int8(0), uint16(0))), c.goType(depth-1))
	}
	return c.structType(depth - 1)
}

// structType makes a struct whose names often clash, exactly or in case, within it and with embedded structs.
func (c chooser) structType(depth int) reflect.Type {
	var fields []reflect.StructField
	for _, i := range c.Perm(6)[:1+c.IntN(4)] {
		f := reflect.StructField{Name: "ABCDEF"[i : i+1], Type: c.goType(depth)}
		name, options, keywords := oneOf(c, "", "", "a", "b", "B", "c", "d", "e-f"), oneOf(c, "", ",omitzero"), ""
		switch kind := f.Type.Kind(); {
		case depth > 0 && c.IntN(4) == 0:
			f.Type, f.Anonymous, name = c.structType(depth-1), true, oneOf(c, "", "", "named")
			f.Type = oneOf(c, f.Type, reflect.PointerTo(f.Type))
		case reflect.Bool <= kind && kind <= reflect.Float64 && c.IntN(4) == 0:
			options += ",string"
		case reflect.Int <= kind && kind <= reflect.Uint64:
			keywords = oneOf(c, "", "minimum=2, maximum=9", "enum=3,enum=4", "maximum=50")
		}
		f.Tag = reflect.StructTag(fmt.Sprintf("json:%q jsonschema:%q", name+options, keywords))
		fields = append(fields, f)
	}
	return reflect.StructOf(fields)
}

// arguments draws a value from the schema s, at its limits and never zero. It
// returns it as a careless model would send it, and as plain JSON with the same meaning.
func (c chooser) arguments(root, s gjson.Result, depth int) (sent, meant string) {
	if ref := s.Get("$ref").Str; ref != "" {
		s = root.Get("$defs." + strings.TrimPrefix(ref, "#/$defs/"))
	}
	switch s.Get("type").Str {
	case "object":
		return c.object(root, s, depth)
	case "array":
		sent, meant = c.arguments(root, s.Get("items"), depth+1)
		return "[" + sent + "," + meant + "]", "[" + meant + "," + meant + "]"
	case "integer":
		choices := append(s.Get("enum").Array(), s.Get("minimum"), s.Get("maximum"))
		if meant = oneOf(c, choices...).Raw; meant == "" || meant == "0" {
			meant = oneOf(c, append(s.Get("enum").Array(), gjson.Parse("3"))...).Raw
		}
		return meant + oneOf(c, "", ".0", "e0"), meant
	case "boolean":
		meant = "true"
	case "string":
		meant = c.text(s)
	default:
		meant = "1.5"
	}
	return meant, meant
}

func (c chooser) text(s gjson.Result) string {
	switch {
	case s.Get("enum").Exists():
		return s.Get("enum.0").Raw
	case s.Get("pattern").Exists():
		return c.matching(s.Get("pattern").Str)
	case s.Get("format").Str == "date-time":
		return `"2024-02-29T10:00:00Z"`
	case s.Get("contentEncoding").Exists():
		return `"aGk="`
	}
	return `"10.0.0.1"`
}

// matching returns a quoted number that the pattern allows, from those at and just past the limits of Go's types.
func (c chooser) matching(pattern string) string {
	for re := regexp.MustCompile(pattern); ; {
		if text := oneOf(c, "x", "1", "-1", "1.5", "127", "128", "-128", "-129", "32767", "32768", "-32769", "65535", "65536"); re.MatchString(text) {
			return `"` + text + `"`
		}
	}
}

func (c chooser) object(root, s gjson.Result, depth int) (string, string) {
	var sent, meant []string
	add := func(key string, property gjson.Result) {
		sentValue, meantValue := c.arguments(root, property, depth+1)
		sent, meant = append(sent, key+":"+sentValue), append(meant, key+":"+meantValue)
	}
	for key, property := range s.Get("properties").ForEach {
		if strings.Contains(s.Get("required").Raw, key.Raw) || depth < 6 && c.IntN(3) > 0 {
			add(key.Raw, property)
			continue
		}
		if c.IntN(2) == 0 {
			sent = append(sent, key.Raw+":null")
		}
		if value := property.Get("default"); value.Exists() {
			meant = append(meant, key.Raw+":"+value.Raw)
		}
	}
	for pattern, values := range s.Get("patternProperties").ForEach {
		add(c.matching(pattern.Str), values)
	}
	if values := s.Get("additionalProperties"); values.IsObject() {
		add(`"key"`, values)
	}
	return "{" + strings.Join(sent, ",") + "}", "{" + strings.Join(meant, ",") + "}"
}
