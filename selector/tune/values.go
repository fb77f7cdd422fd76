package tune

import (
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// This file takes the values out of a request: addresses, paths, numbers, identifiers and keys. A value tells of
// one occasion, not of a tool, and may be private.

const (
	maxExampleBytes = 300
	masked          = "…"
	// unspaced are the scripts in which words run together.
	unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー`
)

var (
	// quotedPath matches a path in quotation marks, which may hold spaces.
	quotedPath = lazy.Regexp(`\B["'“‘` + "`" + `](?:[~.]*|[A-Za-z]:)[/\\][^"'”’` + "`" + `]*["'”’` + "`" + `]`)
	// namedSecret matches a value that the request itself calls a secret, as in "my password is swordfish".
	namedSecret = lazy.Regexp(`(?i)\b((?:password|passphrase|passcode|secret|token|key)(?: is|:| =) |bearer )\S+`)
	// address matches an email address, handle, path, URL or file name in any script, with all that adjoins it.
	address = lazy.Regexp(`[^\s，。、；！？]*(?:[@/\\＠／]|\.[\pL\pN])[^\s，。、；！？]*`)
	// token matches what stands between spaces, or between the letters of unspaced scripts.
	token = lazy.Regexp(`(?:[^\s` + unspaced + `]|\pN)+`)
	// hanNumber matches a long number in Chinese numerals, which Unicode counts as letters.
	hanNumber = lazy.Regexp(`[〇零一二三四五六七八九幺]{4,}`)
	// keyShape matches the words of letters and hyphens that look made by a machine.
	keyShape = lazy.Regexp(strings.Join([]string{
		`[a-z][A-Z].*[a-z][A-Z]`,                 // The case changes again and again.
		`[A-Z]{12}|[A-Za-z]{20}`,                 // It is too long for a word.
		`(?i:[b-df-hj-np-tv-xz]{6}|^[a-f]{8,}$)`, // It cannot be said, or it is hexadecimal.
		`-.*-.*-`,                                // It is in groups, like a licence key or a passphrase.
		`^(?:[spr]k|xox.|glpat|key|token)-`,      // It starts as keys do.
	}, "|"))
)

// A vocabulary holds a catalog's words that look like values, such as "s3" and "node.js", in lower case.
// They are as public as the catalog, so they stay.
type vocabulary map[string]bool

func vocabularyOf(cat *catalog.Catalog) vocabulary {
	v, seen := vocabulary{}, map[string]bool{}
	for tool := range cat.All() {
		text := tool.Source() + " " + tool.Name() + " " + tool.Definition().Description
		for _, word := range slices.Concat(strings.Fields(text), strings.FieldsFunc(text, isPunctuation)) {
			if seen[word] { // Most words recur, and judging one is slow.
				continue
			}
			seen[word] = true
			if word = trimPunctuation(word); isValue(word) && strings.ContainsFunc(word, unicode.IsLetter) {
				v[strings.ToLower(word)] = true
			}
		}
	}
	return v
}

func isPunctuation(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
}

// trimPunctuation removes a sentence's punctuation from around a word. It leaves the signs with which a path,
// handle or variable starts.
func trimPunctuation(word string) string {
	word = strings.TrimRightFunc(word, isPunctuation)
	return strings.TrimLeftFunc(word, func(r rune) bool { return isPunctuation(r) && !strings.ContainsRune(`/\~@#$%`, r) })
}

// isValue reports whether a word has anything but letters, hyphens and apostrophes, or is shaped like a key.
func isValue(word string) bool {
	const shortestKey = 6
	return strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !strings.ContainsRune("-'’", r)
	}) || len(word) >= shortestKey && keyShape().MatchString(word)
}

// asExample makes a query fit for a file that people read and commit: one short line, without values.
func (v vocabulary) asExample(query string) string {
	isPublic := func(text string) bool { return v[strings.ToLower(trimPunctuation(text))] }
	text := strings.Join(strings.Fields(query), " ")
	text = quotedPath().ReplaceAllString(text, masked)
	text = namedSecret().ReplaceAllString(text, "${1}"+masked)
	text = hanNumber().ReplaceAllString(text, masked)
	text = address().ReplaceAllStringFunc(text, func(found string) string {
		if isPublic(found) {
			return found
		}
		return masked
	})
	text = token().ReplaceAllStringFunc(text, func(found string) string {
		if isValue(trimPunctuation(found)) && !isPublic(found) {
			return masked
		}
		return found
	})
	return plain.Short(text, maxExampleBytes)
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
