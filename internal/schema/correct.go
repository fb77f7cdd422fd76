package schema

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// maxCorrections bounds the rounds of correcting. Each takes off one layer of quotes.
	maxCorrections = 4
	// maxSpelledOut bounds the whole numbers that are rewritten as digits, so that
	// a few bytes of exponent cannot become many of zeros.
	maxSpelledOut = 1e40
)

// Correct checks the arguments of a call, and returns them as a handler should get them.
// Its error is short, gives the path of each fault, and is fit for a model to read.
//
// Valid arguments keep their bytes, except that an integer written like 5.0 becomes 5.
// A value that the schema refuses is mended where it has only one reading:
//
//   - a string that holds JSON of a type that the schema names there, such as "3", "true" or "[1]", stands for that JSON;
//   - null or "" leaves an optional property out;
//   - "" is null for a required property that may be null.
//
// Correcting the result again changes nothing.
func (s *Schema) Correct(arguments string) (string, error) {
	for round := 0; ; round++ {
		err := s.check(arguments)
		if err == nil {
			if MayNeedRewriting(arguments) {
				arguments = rewriter{}.rewrite(s.compiled, arguments)
			}
			return arguments, nil
		}
		// Only arguments that are within every limit are mended, and the next round checks what that uncovers.
		if _, mismatched := errors.AsType[mismatch](err); !mismatched || round == maxCorrections {
			return "", err
		}
		mended := rewriter{mend: true}.rewrite(s.compiled, arguments)
		if mended == arguments {
			return "", err
		}
		arguments = mended
	}
}

// WithDefaults mends arguments once as [Schema.Correct] does, and fills in the default of each
// property that is left out. It does not validate them, and so is only for a schema of our own making.
func (s *Schema) WithDefaults(arguments string) (string, error) {
	if _, err := plain.ParseObject(arguments); err != nil {
		return "", fmt.Errorf("the input %w", err)
	}
	compiled, err := s.validator()
	if err != nil {
		return "", err
	}
	return rewriter{mend: true, fillDefaults: true}.rewrite(compiled, arguments), nil
}

// MayNeedRewriting reports whether arguments might hold a null, an empty string, or a number that is not plain digits.
// It is far quicker than following them through their schema.
func MayNeedRewriting(arguments string) bool {
	for i := 1; i < len(arguments); i++ {
		afterDigit := '0' <= arguments[i-1] && arguments[i-1] <= '9'
		if afterDigit && (arguments[i] == '.' || arguments[i] == 'e' || arguments[i] == 'E') {
			return true
		}
	}
	return strings.Contains(arguments, "null") || strings.Contains(arguments, `""`) || strings.Contains(arguments, "-0")
}

// A rewriter changes arguments along their schema. It always writes integers as plain digits.
type rewriter struct {
	mend         bool // the values that the schema refuses
	fillDefaults bool // of properties that are left out
}

// rewrite returns arguments, which must be a JSON object, byte for byte if nothing in them changes.
func (r rewriter) rewrite(root *jsonschema.Schema, arguments string) string {
	parsed := gjson.Parse(arguments)
	if rewritten := r.value(position{{root, true}}, parsed, 0); rewritten != parsed.Raw {
		return rewritten
	}
	return arguments
}

func (r rewriter) value(at position, v gjson.Result, depth int) string {
	switch {
	case len(at) == 0 || depth > MaxDepth:
		return v.Raw
	case v.IsObject():
		return r.object(at.expanded(), v, depth)
	case v.IsArray():
		return r.array(at.expanded(), v, depth)
	case v.Type == gjson.String && r.mend:
		return unquoted(at, v)
	case v.Type == gjson.Number && (strings.ContainsAny(v.Raw, ".eE") || v.Raw == "-0"):
		if types := at.types(); slices.Contains(types, "integer") && !slices.Contains(types, "number") {
			return wholeNumber(v)
		}
	}
	return v.Raw
}

func (r rewriter) array(at position, v gjson.Result, depth int) string {
	var items []string
	changed := false
	for i, item := range v.Array() {
		items = append(items, r.value(at.item(i), item, depth+1))
		changed = changed || items[i] != item.Raw
	}
	if !changed {
		return v.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (r rewriter) object(at position, v gjson.Result, depth int) string {
	var defaults map[string]any
	if r.fillDefaults {
		defaults = at.defaults()
	}
	var kept []string
	changed := false
	for key, member := range v.ForEach {
		inner := at.member(key.Str)
		rewritten := r.value(inner, member, depth+1)
		if r.mend && (member.Type == gjson.Null || member.Raw == `""`) && inner.refuses(member.Value()) {
			if at.isOptional(key.Str) {
				changed = true
				continue
			}
			if slices.Contains(inner.types(), "null") {
				rewritten = "null"
			}
		}
		delete(defaults, key.Str)
		changed = changed || rewritten != member.Raw
		kept = append(kept, key.Raw+":"+rewritten)
	}
	if !changed && len(defaults) == 0 {
		return v.Raw
	}
	var filled []string
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		value := gjson.Parse(plain.JSON(defaults[name]))
		filled = append(filled, plain.JSON(name)+":"+r.value(at.member(name), value, depth+1))
	}
	return "{" + strings.Join(append(filled, kept...), ",") + "}"
}

// unquoted returns the JSON that the string v holds, if the schema refuses the
// string and names the type of that JSON. Otherwise it returns v as it is.
func unquoted(at position, v gjson.Result) string {
	text := strings.TrimSpace(v.Str)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		text = strings.ToLower(text)
	}
	if plain.CheckDepth(text) != nil || !gjson.Valid(text) {
		return v.Raw
	}
	held, types := typeOf(gjson.Parse(text)), at.types()
	named := slices.Contains(types, held) || held == "number" && slices.Contains(types, "integer")
	if held == "string" || !named || !at.refuses(v.Str) {
		return v.Raw
	}
	return string(pretty.Ugly([]byte(text)))
}

// typeOf returns JSON Schema's name for the type of v. An integer counts as a number.
func typeOf(v gjson.Result) string {
	switch {
	case v.IsObject():
		return "object"
	case v.IsArray():
		return "array"
	case v.IsBool():
		return "boolean"
	}
	return strings.ToLower(v.Type.String())
}

// wholeNumber writes v as plain digits if it is whole.
func wholeNumber(v gjson.Result) string {
	if OutOfRange(v) || math.Abs(v.Num) > maxSpelledOut {
		return v.Raw
	}
	if exact, ok := new(big.Rat).SetString(v.Raw); ok && exact.IsInt() {
		return exact.Num().String()
	}
	return v.Raw
}
