package goschema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
)

// integerRange returns the least and greatest value of an integer type.
func integerRange(t reflect.Type) (least, greatest *big.Int) {
	least, greatest = new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(t.Bits()))
	if isSigned(t) {
		least.Neg(greatest.Rsh(greatest, 1))
	}
	return least, greatest.Sub(greatest, big.NewInt(1))
}

func isSigned(t reflect.Type) bool { return t.Kind() <= reflect.Int64 }

// isWide reports whether an integer type's far limits go unsaid. No real value
// comes near them, and they would cost tokens on nearly every tool.
func isWide(t reflect.Type) bool {
	return t.Bits() == 64 || t.Kind() == reflect.Int || t.Kind() == reflect.Uint
}

// showRange adds the limits of the integer type t to s, where its tags set none.
func showRange(s *jsonschema.Schema, t reflect.Type) error {
	const fewDigits = 9 // fit any wide type
	if isWide(t) && isSigned(t) && max(len(s.Minimum), len(s.Maximum), len(s.ExclusiveMinimum), len(s.ExclusiveMaximum)) <= fewDigits &&
		!strings.ContainsAny(string(s.Minimum+s.Maximum+s.ExclusiveMinimum+s.ExclusiveMaximum), "eE") {
		return nil
	}
	least, greatest := integerRange(t)
	for i, bound := range []json.Number{s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum} {
		if bound == "" {
			continue
		}
		value, ok := new(big.Rat).SetString(bound.String())
		if !ok {
			continue
		}
		value.Add(value, big.NewRat([]int64{0, 0, 1, -1}[i], 1)) // an exclusive bound lies one step outside
		if value.Cmp(new(big.Rat).SetInt(least)) < 0 || value.Cmp(new(big.Rat).SetInt(greatest)) > 0 {
			return fmt.Errorf("the limit %s is outside the range of %s", bound, t)
		}
	}
	if s.Enum != nil || s.Const != nil || s.OneOf != nil && s.Type != "" {
		return nil
	}
	if s.Minimum == "" && s.ExclusiveMinimum == "" && s.Extras["minimum"] == nil && (!isWide(t) || !isSigned(t)) {
		s.Minimum = json.Number(least.String())
	}
	if s.Maximum == "" && s.ExclusiveMaximum == "" && s.Extras["maximum"] == nil && !isWide(t) {
		s.Maximum = json.Number(greatest.String())
	}
	return nil
}

// naturalPattern matches the digits of the values of t that are not negative.
func naturalPattern(t reflect.Type) string {
	if isWide(t) {
		return "[0-9]+"
	}
	_, greatest := integerRange(t)
	return patternUpTo(greatest.String())
}

// patternUpTo matches the numbers from 0 to limit, which has at least two digits.
func patternUpTo(limit string) string {
	forms := []string{fmt.Sprintf("[0-9]{1,%d}", len(limit)-1)}
	for i, digit := range limit {
		if digit > '0' { // the same digits so far, then a smaller one, then any
			forms = append(forms, fmt.Sprintf("%s[0-%c][0-9]{%d}", limit[:i], digit-1, len(limit)-i-1))
		}
	}
	return "(" + strings.Join(append(forms, limit), "|") + ")"
}

// isQuotable reports whether encoding/json obeys the string option on a field of type t.
func isQuotable(t reflect.Type) bool {
	if t.Name() == "" && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return kindType(t) != "" && kindType(t) != "array" && kindType(t) != "object"
}

// quote describes a field with the string option, whose JSON is written inside a string.
func quote(u *use) error {
	s, t := u.schema, u.goType
	switch {
	case readsItself(t) || t.Kind() == reflect.String && t != numberType:
		return fmt.Errorf("the json option string would make a model quote a %s twice; remove it", t)
	case s.Enum != nil:
		return errors.New("the json option string does not suit a type that lists its values; remove it")
	case t.Kind() == reflect.Bool:
		s.Enum = []any{"true", "false"}
	case kindType(t) != "integer":
		s.Pattern = `^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$`
	case !isSigned(t):
		s.Pattern = "^" + naturalPattern(t) + "$"
	case isWide(t):
		s.Pattern = "^-?[0-9]+$"
	default:
		least, _ := integerRange(t)
		s.Pattern = "^(-?" + naturalPattern(t) + "|" + least.String() + ")$"
	}
	s.Type, u.jsonType, u.quoted = "string", "string", true
	return nil
}
