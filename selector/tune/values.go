package tune

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const maxExampleBytes = 300

// run matches what stands between spaces, or between the letters of scripts in which words run together.
var run = regexp.MustCompile(`[^\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]+`)

// A vocabulary holds a catalog's words that are not plain, such as "s3" and "node.js", in lower case.
// They are as public as the catalog. Any other such word in a request is a value: it tells of one occasion, not
// of a tool, and may be private.
type vocabulary map[string]bool

func vocabularyOf(cat *catalog.Catalog) vocabulary {
	v := vocabulary{}
	for tool := range cat.All() {
		text := strings.ToLower(tool.Source() + " " + tool.Name() + " " + tool.Definition().Description)
		for _, word := range slices.Concat(strings.Fields(text), strings.FieldsFunc(text, isEdge)) {
			if word = strings.TrimFunc(word, isEdge); !isPlain(word) && strings.ContainsFunc(word, unicode.IsLetter) {
				v[word] = true
			}
		}
	}
	return v
}

func isEdge(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }

// isPlain reports whether a word has only letters, hyphens and apostrophes.
func isPlain(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !strings.ContainsRune("-'’", r)
	})
}

// asExample makes a query fit for a file that people read and commit: one short line, without values.
func (v vocabulary) asExample(query string) string {
	fields := strings.Fields(query)
	for i, field := range fields {
		switch {
		case strings.Contains(field, "@"): // an address or handle, in any script
			fields[i] = "…"
		case !isPlain(field):
			fields[i] = run.ReplaceAllStringFunc(field, func(found string) string {
				if word := strings.TrimFunc(found, isEdge); isPlain(word) || v[strings.ToLower(word)] {
					return found
				}
				return "…"
			})
		}
	}
	return plain.Short(strings.Join(fields, " "), maxExampleBytes)
}

// fingerprint is the same for queries that differ only in case, spacing, punctuation and values.
func (v vocabulary) fingerprint(query string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, v.asExample(query))
}
