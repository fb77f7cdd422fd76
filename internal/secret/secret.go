// Package secret keeps credentials out of text and errors. Servers and networks
// echo what they were sent, and what they say ends up in logs and prompts.
package secret

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// minBytes spares values such as "1" and "true", which are no secret and occur
// in any text.
const minBytes = 6

// schemes are the words that stand before a credential in a header, and are no secret.
var schemes = []string{"bearer", "apikey", "api-key", "digest", "negotiate"}

// htmlEscapes are those that Go's and Ruby's JSON encoders add by default.
var htmlEscapes = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`)

// A Set holds the values to hide. It is immutable, and so safe for concurrent
// use. The zero value hides nothing.
type Set struct {
	forms []string // sorted, with no duplicates
	words []string // short values, which are hidden only where they stand alone
}

// Of returns a set that hides the given values. See [Set.With].
func Of(values ...string) Set { return Set{}.With(values...) }

// With returns a set that also hides the given values. It hides each one whole
// and in the pieces that a server may echo: its words, the strings in it if it is
// JSON, and the password in it if it is a URL. It also knows them when they are
// escaped for JSON or for a URL. Pieces shorter than six bytes are not hidden.
func (s Set) With(values ...string) Set {
	forms := slices.Clone(s.forms)
	for _, value := range values {
		for _, piece := range appendPieces(nil, value) {
			if len(piece) < minBytes || slices.Contains(schemes, strings.ToLower(piece)) {
				continue
			}
			quoted := plain.JSON(piece)
			inJSON := quoted[1 : len(quoted)-1]
			forms = append(forms, piece, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), htmlEscapes.Replace(inJSON),
				url.QueryEscape(piece), url.PathEscape(piece))
		}
	}
	slices.Sort(forms)
	return Set{slices.Compact(forms), s.words}
}

// WithShort is [Set.With] for values that are known to be secret. It also hides one
// that is shorter than six bytes, where it is not part of a longer word.
func (s Set) WithShort(values ...string) Set {
	s = s.With(values...)
	for _, value := range values {
		if words := strings.Fields(value); len(words) > 0 && len(words) <= 2 && len(words[len(words)-1]) < minBytes {
			s.words = append(slices.Clip(s.words), words[len(words)-1]) // It may follow a scheme, such as "Bearer".
		}
	}
	return s
}

// everyday matches a short word, a name such as api_key, and a number.
var everyday = lazy.Regexp(`^(?:[A-Z]?[a-z_-]{1,19}|\d{1,19})$`)

// Distinctive returns a set without the values that a text may hold by chance, such as the password "postgres".
func (s Set) Distinctive() Set {
	return Set{forms: slices.DeleteFunc(slices.Clone(s.forms), everyday().MatchString)}
}

// standsAlone reports whether no letter or digit touches text[start:end].
func standsAlone(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	joins := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	return !joins(before) && !joins(after)
}

// Hide returns text with "[hidden]" in the place of each secret. Call it before
// you shorten a text, because a part of a secret is not recognised.
func (s Set) Hide(text string) string {
	// Secrets may overlap, so all of them are found before any is replaced.
	var covered []bool
	for n, form := range slices.Concat(s.forms, s.words) {
		for from := 0; ; {
			i := strings.Index(text[from:], form)
			if i < 0 {
				break
			}
			if n >= len(s.forms) && !standsAlone(text, from+i, from+i+len(form)) {
				from += i + 1
				continue
			}
			if covered == nil {
				covered = make([]bool, len(text))
			}
			for j := range len(form) {
				covered[from+i+j] = true
			}
			from += i + len(form)
		}
	}
	if covered == nil {
		return text
	}
	var b strings.Builder
	for i := range covered {
		if !covered[i] {
			b.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			b.WriteString(Hidden)
		}
	}
	return b.String()
}

// HideError returns an error whose message has no secret. If err is nil or its
// message has none, that is err itself.
//
// [errors.Is] and [errors.As] answer as they do for err. What As extracts is the
// original, which may still hold the secret. [errors.Unwrap] returns nil, so a
// logger that prints a chain of errors does not reach it.
func (s Set) HideError(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if hidden := s.Hide(message); hidden != message {
		return &hiddenError{hidden, err}
	}
	return err
}

type hiddenError struct {
	message  string
	original error
}

func (e *hiddenError) Error() string        { return e.message }
func (e *hiddenError) Is(target error) bool { return errors.Is(e.original, target) }
func (e *hiddenError) As(target any) bool   { return errors.As(e.original, target) }
