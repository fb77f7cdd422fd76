package gen

import (
	"go/token"
	"go/types"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

var (
	pluralInitialism = lazy.Regexp(`(\p{Lu}{2,})s(\p{Lu}|$)`) // the s of IDs starts no word
	wordStart        = lazy.Regexp(`([\p{Ll}\d])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)
)

// words splits a name such as GetHTTPRoutes or per_page.
func words(name string) []string {
	name = pluralInitialism().ReplaceAllString(name, "${1}S $2")
	for wordStart().MatchString(name) {
		name = wordStart().ReplaceAllString(name, "$1$3 $2$4")
	}
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func snakeCase(name string) string { return strings.ToLower(strings.Join(words(name), "_")) }

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// exportedName returns name as the name of an exported field.
func exportedName(name string) string {
	switch name = strings.TrimLeft(name, "_"); {
	case name == "id" || name == "url" || name == "sha":
		return strings.ToUpper(name)
	case name == "ids":
		return "IDs"
	case name == "" || !token.IsExported(capitalize(name)):
		return "X" + name
	}
	return capitalize(name)
}

// unexportedName returns a Go name with its first word in lower case.
func unexportedName(name string) string {
	parts := words(name)
	if len(parts) == 0 || unicode.IsDigit(rune(parts[0][0])) {
		return "x"
	}
	return strings.ToLower(parts[0]) + strings.TrimLeft(name, "_")[len(parts[0]):]
}

// A scope holds the names that are in use.
type scope map[string]bool

// claim returns name, with a number if it is in use, and puts it in use.
func (s scope) claim(name string) string {
	free := name
	for n := 2; s[free]; n++ {
		free = name + strconv.Itoa(n)
	}
	s[free] = true
	return free
}

// fileScope returns the names that the generated file must not declare or import.
func fileScope(h *home) scope {
	s := scope{}
	for name := range h.declared {
		s[name] = true
	}
	for _, name := range append(types.Universe.Names(), "ctx", "in", "out", "err", "tool", "result", "response", "v") {
		s[name] = true
	}
	return s
}
