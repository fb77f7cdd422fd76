// Package plain keeps other people's text inert in prompts and on terminals.
package plain

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON encodes v on one line, without escaping HTML. v must be encodable.
func JSON(v any) string {
	text, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

// Marshal encodes v on one line, without escaping HTML, which costs a model tokens.
func Marshal(v any) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// Valid replaces bytes that are not UTF-8, so that s survives a JSON round trip.
func Valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Cut returns the longest prefix of s that has at most n bytes and splits no character.
func Cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Short is [Line] cut to about n bytes, with an ellipsis where it was cut.
func Short(s string, n int) string {
	if len(s) <= n {
		return Line(s)
	}
	return Line(Cut(s, n)) + "…"
}

// Line is [Terminal] with each run of white space folded to one space.
func Line(s string) string { return Terminal(strings.Join(strings.Fields(s), " ")) }

// Terminal replaces every character that could drive a terminal or reorder
// its text. It keeps newlines and tabs.
func Terminal(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return utf8.RuneError
		}
		return r
	}, s)
}

// VisibleJSON escapes the characters in the strings of a JSON text that a screen would hide or obey, so that a
// person sees all that they approve. The value stays the same.
func VisibleJSON(text string) string {
	var b strings.Builder
	for _, r := range text {
		layout := r < ' ' // JSON allows these only between values.
		if layout || unicode.IsGraphic(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
