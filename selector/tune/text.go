package tune

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

const maxExampleBytes = 300

// value matches what a request says about one occasion, and not about a tool: URLs, e-mail addresses,
// and runs of ASCII that hold a digit and are too long for a name such as "s3" or "base64".
var value = regexp.MustCompile(`[\w+.-]+://[!-~]+|[\w.+-]+@[\w.-]+\w|[\w.:/+=-]*\d[\w.:/+=-]*`)

var shortName = regexp.MustCompile(`^(?:[A-Za-z]+\d{1,3}[A-Za-z]*|\d[A-Za-z]{1,3}|\d{1,3})[.:]?$`)

// asExample makes a query fit for a file that people read and commit: one short line, without values.
func asExample(query string) string {
	if strings.ContainsAny(query, "0123456789@:") {
		query = value.ReplaceAllStringFunc(query, func(found string) string {
			if len(found) <= 10 && shortName.MatchString(found) {
				return found
			}
			return "…"
		})
	}
	return plain.Short(plain.Line(query), maxExampleBytes)
}

// fingerprint is the same for queries that differ only in case, spacing, punctuation and values.
func fingerprint(query string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, asExample(query))
}

// A term is a word that says something, as it was written and as the ranker compares it.
type term struct{ word, stem string }

// A reader splits text as the lexical ranker does. It is not safe for concurrent use.
type reader struct {
	splitter words.Splitter
	stemmer  words.Stemmer
	known    map[string]term
}

func (r *reader) terms(text string) []term {
	if r.known == nil {
		r.known = map[string]term{}
	}
	var terms []term
	for _, w := range r.splitter.Split(text) {
		if w.Extra || words.IsFiller(w.Text) {
			continue
		}
		t, ok := r.known[string(w.Text)]
		if !ok {
			t.word = string(w.Text)
			t.stem = r.stemmer.Stem(t.word)
			r.known[t.word] = t
		}
		terms = append(terms, t)
	}
	return terms
}

func (r *reader) stems(texts ...string) map[string]bool {
	set := map[string]bool{}
	for _, text := range texts {
		for _, t := range r.terms(text) {
			set[t.stem] = true
		}
	}
	return set
}

// clauses returns the parts of a case that needs several tools, which may each be about one of them.
func (c labelled) clauses() []string {
	if len(c.Tools) < 2 {
		return nil
	}
	return words.AppendClauses(nil, c.Query)
}
