package schema

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxSpelledOut bounds the whole numbers that are rewritten as digits, so that
// a few bytes of exponent cannot become many of zeros.
const maxSpelledOut = 1e40

// Tidy returns valid arguments as a handler should get them. An integer that is
// written like 5.0 becomes 5, and a null that [Schema.Validate] read as "not
// given" is left out. Any other arguments are returned as they are.
func (s *Schema) Tidy(arguments []byte) []byte {
	if !MayNeedTidying(arguments) {
		return arguments
	}
	accepted, err := s.accept(string(arguments))
	if err != nil {
		return arguments
	}
	return []byte(tidier{}.rewrite(s.compiled, accepted))
}

// WithDefaults is [Schema.Tidy] for arguments that need not be valid. It also fills in the default of each property that is left out.
func (s *Schema) WithDefaults(arguments string) (string, error) {
	if _, err := plain.ParseObject(arguments); err != nil {
		return "", fmt.Errorf("the input %w", err)
	}
	compiled, err := s.validator()
	if err != nil {
		return "", err
	}
	return tidier{dropNulls: true, fillDefaults: true}.rewrite(compiled, arguments), nil
}

// MayNeedTidying reports whether text might hold a null, or a number that is not plain digits.
func MayNeedTidying(text []byte) bool {
	for i := 1; i < len(text); i++ {
		afterDigit := '0' <= text[i-1] && text[i-1] <= '9'
		if afterDigit && (text[i] == '.' || text[i] == 'e' || text[i] == 'E') {
			return true
		}
	}
	return bytes.Contains(text, []byte("null")) || bytes.Contains(text, []byte("-0"))
}

// A tidier rewrites arguments along their schema. It always writes integers as plain digits.
type tidier struct {
	dropNulls    bool // of optional properties that may not be null
	fillDefaults bool // of properties that are left out
}

// rewrite returns arguments, which must be a JSON object, byte for byte if nothing in them changes.
func (t tidier) rewrite(root *jsonschema.Schema, arguments string) string {
	parsed := gjson.Parse(arguments)
	if tidied := t.value(position{}.with(root, true), parsed, 0); tidied != parsed.Raw {
		return tidied
	}
	return arguments
}

func (t tidier) value(at position, v gjson.Result, depth int) string {
	switch {
	case len(at) == 0 || depth > MaxDepth:
		return v.Raw
	case v.IsObject():
		return t.object(at, v, depth)
	case v.IsArray():
		return t.array(at, v, depth)
	case v.Type == gjson.Number && (strings.ContainsAny(v.Raw, ".eE") || v.Raw == "-0") && at.wantsInteger():
		return wholeNumber(v)
	}
	return v.Raw
}

func (t tidier) array(at position, v gjson.Result, depth int) string {
	var items []string
	changed := false
	for i, item := range v.Array() {
		items = append(items, t.value(at.item(i), item, depth+1))
		changed = changed || items[i] != item.Raw
	}
	if !changed {
		return v.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (t tidier) object(at position, v gjson.Result, depth int) string {
	var defaults map[string]any
	if t.fillDefaults {
		defaults = at.defaults()
	}
	var kept []string
	changed := false
	for key, member := range v.ForEach {
		if t.dropNulls && member.Type == gjson.Null && at.nullMeansAbsent(key.Str) {
			changed = true
			continue
		}
		delete(defaults, key.Str)
		tidied := t.value(at.member(key.Str), member, depth+1)
		changed = changed || tidied != member.Raw
		kept = append(kept, key.Raw+":"+tidied)
	}
	if !changed && len(defaults) == 0 {
		return v.Raw
	}
	var filled []string
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		value := gjson.Parse(plain.JSON(defaults[name]))
		filled = append(filled, plain.JSON(name)+":"+t.value(at.member(name), value, depth+1))
	}
	return "{" + strings.Join(append(filled, kept...), ",") + "}"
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
