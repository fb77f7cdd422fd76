// Package jsontext makes the JSON in a tool's result cheaper for a model to read.
// Its functions take text that [IsStructure] has accepted.
package jsontext

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// IsStructure reports whether text is a JSON object or array of bounded depth.
func IsStructure(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && plain.CheckDepth(text) == nil && gjson.Valid(text)
}

// Compact returns text with no white space between its values, and unescaped.
func Compact(text string) string { return Unescape(string(pretty.Ugly([]byte(text)))) }

// escape matches one escape in a string, or a pair of surrogates.
var escape = lazy.Regexp(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.`)

// Unescape writes out the characters that need no escape. Those that cannot be seen keep theirs.
func Unescape(text string) string {
	if !strings.Contains(text, `\u`) && !strings.Contains(text, `\/`) {
		return text
	}
	return escape().ReplaceAllStringFunc(text, func(escaped string) string {
		character := gjson.Parse(`"` + escaped + `"`).Str
		r, _ := utf8.DecodeRuneInString(character)
		if r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError || plain.VisibleJSON(character) != character {
			return escaped
		}
		return character
	})
}

// WithoutEmptyFields returns compact JSON without the fields of records that hold nothing.
// False, 0 and {} always stay, and so does an empty list at the top, which may be the answer.
//
// Where an author wrote "" or [], it may mean something else than leaving the field out, and the model may
// have to write it back. So those go only within lists, unless fromGo says that every field was written anyway.
func WithoutEmptyFields(text string, fromGo bool) string {
	var out strings.Builder
	writeWithoutEmpty(&out, gjson.Parse(text), fromGo, true)
	return out.String()
}

func writeWithoutEmpty(out *strings.Builder, v gjson.Result, blanksGo, top bool) {
	if v.Type != gjson.JSON {
		out.WriteString(v.Raw)
		return
	}
	all := entriesOf(v)
	record := v.IsObject() && isRecord(all)
	out.WriteByte(v.Raw[0])
	start := out.Len()
	for _, e := range all {
		blank := e.value.Raw == `""` || e.value.Raw == "[]" && !top
		if record && (e.value.Type == gjson.Null || blank && blanksGo) {
			continue
		}
		if out.Len() > start {
			out.WriteByte(',')
		}
		out.WriteString(e.lead())
		writeWithoutEmpty(out, e.value, blanksGo || v.IsArray(), false)
	}
	out.WriteByte(v.Raw[len(v.Raw)-1])
}

// isRecord tells an object with fields from a map, whose keys are data even where their values
// are empty. The values of a map are all of one kind.
func isRecord(members []entry) bool {
	first := ""
	for _, m := range members {
		kind := m.value.Type.String()
		switch {
		case m.value.Type == gjson.Null:
			continue
		case m.value.IsBool():
			kind = "boolean"
		case m.value.IsArray():
			kind = "array"
		}
		if first = cmp.Or(first, kind); kind != first {
			return true
		}
	}
	return false
}

// An entry is a member of an object, or an item of an array.
type entry struct{ key, value gjson.Result }

func entriesOf(v gjson.Result) (all []entry) {
	for key, value := range v.ForEach {
		all = append(all, entry{key, value})
	}
	return all
}

// lead returns what stands before the entry's value.
func (e entry) lead() string {
	if e.key.Type != gjson.String {
		return ""
	}
	return e.key.Raw + ":"
}

// size counts the comma after the entry too.
func (e entry) size() int { return len(e.lead()) + len(e.value.Raw) + 1 }
