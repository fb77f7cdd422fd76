package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// relax returns schema without the patterns and enum values that r refuses.
func (r Rules) relax(schema string) string {
	r.Patterns = r.Patterns && strings.Contains(schema, `"pattern`)
	r.Enums = r.Enums && strings.Contains(schema, `"enum"`)
	if !r.Patterns && !r.Enums {
		return schema
	}
	return rewrite(schema, func(o, before object) object {
		// To allow more in a negation or a condition could be to allow less in the whole.
		if o.get("not") != before.get("not") {
			o = o.without("not")
		}
		if o.get("if") != before.get("if") {
			o = o.without("if", "then", "else")
		}
		if r.Patterns {
			o = withPlainPatterns(o)
		}
		if r.Enums {
			o = withStringEnum(o)
		}
		return o
	})
}

func withPlainPatterns(o object) object {
	if !isPlain(gjson.Parse(o.get("pattern")).Str) {
		o = o.without("pattern")
	}
	byPattern := objectOf(o.get("patternProperties"))
	if slices.ContainsFunc(byPattern, func(m member) bool { return !isPlain(m.key) }) {
		// The properties that the patterns allowed must not now count as additional ones.
		o = o.without("patternProperties", "additionalProperties", "unevaluatedProperties")
	}
	return o
}

// isPlain reports whether a regular expression does without Unicode classes,
// backreferences, and any group that starts with "(?" other than "(?:".
func isPlain(pattern string) bool {
	for i := 0; i+1 < len(pattern); i++ {
		switch rest := pattern[i:]; {
		case rest[0] == '\\':
			if strings.IndexByte("pPk123456789", rest[1]) >= 0 {
				return false
			}
			i++ // the escaped character
		case strings.HasPrefix(rest, "(?") && !strings.HasPrefix(rest, "(?:"):
			return false
		}
	}
	return true
}

// withStringEnum moves an enum that has a refused value to the description. If
// its only such values are "" and null, the others stay an enum as well.
func withStringEnum(o object) object {
	enum := gjson.Parse(o.get("enum"))
	if !enum.IsArray() {
		return o
	}
	var all, kept []string
	hasOtherType := false
	for _, v := range enum.Array() {
		all = append(all, v.Raw)
		if v.Str != "" {
			kept = append(kept, v.Raw)
		}
		hasOtherType = hasOtherType || v.Type != gjson.String && v.Type != gjson.Null
	}
	if len(kept) == len(all) {
		return o
	}
	o = o.withNote(fmt.Sprintf(textOneOf, strings.Join(all, ", ")))
	if hasOtherType || kept == nil {
		return o.without("enum")
	}
	return o.with("enum", "["+strings.Join(kept, ",")+"]")
}
