package mcpsource

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// minSecretBytes spares values such as "1" and "true", which are no secret
	// and occur in any text.
	minSecretBytes = 6
	maxErrorBytes  = 2 << 10
)

// secrets are values that a server or the network may echo, and that we must
// not repeat. The longest comes first.
type secrets []string

func secretsOf(s *Server) secrets {
	values := slices.Clone(s.expanded)
	for i, arg := range s.Args {
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.HasPrefix(arg, "-") {
			values = append(values, credentialsIn(s.Args[i-1]+"="+arg)...)
		}
		values = append(values, credentialsIn(arg)...)
	}
	values = slices.DeleteFunc(values, func(value string) bool { return isPath(s.Dir, value) })
	values = slices.Concat(values, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
	if u, err := url.Parse(s.URL); err == nil {
		password, _ := u.User.Password()
		u.User = nil
		values = append(values, password, u.RawQuery, u.String()) // the path may be a key
		for _, query := range u.Query() {
			values = append(values, query...)
		}
	}
	return secrets(nil).with(values)
}

// isPath reports whether value names something on this machine, or a place for
// it in a folder. Its look is not enough, since a key may start with a slash.
func isPath(dir, value string) bool {
	if parent := filepath.Dir(value); parent != filepath.Dir(parent) {
		value = parent
	}
	if !filepath.IsAbs(value) {
		value = filepath.Join(dir, value)
	}
	_, err := os.Stat(value)
	return err == nil
}

// credentialForms capture the user and password of a URL, and what follows a
// telling name, as in --api-key=…, ?token=…, Password=…; or Authorization: Bearer ….
var credentialForms = []*regexp.Regexp{
	regexp.MustCompile(`://([^\s/:@"]*:([^\s"]+?)|[^\s/:@"]+)@[^\s/@"]*(?:[\s/"]|$)`),
	regexp.MustCompile(`(?i)(?:key|token|secret|password|passwd|pwd|authorization)["']?\s*[=:]\s*["']?(?:(?:bearer|basic|token) +)?([^\s"'&;]+)`),
}

func credentialsIn(text string) (found []string) {
	for _, form := range credentialForms {
		for _, match := range form.FindAllStringSubmatch(text, -1) {
			for _, part := range match[1:] {
				decoded, _ := url.PathUnescape(part)
				found = append(found, part, decoded)
			}
		}
	}
	return found
}

// appendParts appends the pieces in which a server may echo a value: whole, by
// word, since a token loses its "Bearer", and what it holds as JSON or a URL.
func appendParts(parts []string, value any) []string {
	switch value := value.(type) {
	case string:
		parts = append(append(parts, value), slices.Concat(strings.Fields(value), credentialsIn(value))...)
		var inner any
		if json.Unmarshal([]byte(value), &inner) == nil {
			parts = appendParts(parts, inner)
		}
	case []any:
		for _, item := range value {
			parts = appendParts(parts, item)
		}
	case map[string]any:
		parts = appendParts(parts, slices.Collect(maps.Values(value)))
	}
	return parts
}

// with adds values and their parts.
func (s secrets) with(values []string) secrets {
	s = slices.Clone(s)
	for _, value := range values {
		for _, part := range appendParts(nil, value) {
			if len(part) >= minSecretBytes && !strings.EqualFold(part, "Bearer") {
				s = append(s, part, strings.Trim(plain.JSON(part), `"`), url.QueryEscape(part))
			}
		}
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, textHidden)
	}
	return text
}

// safe returns err as one bounded line with no secret. It wraps nothing, since
// a wrapped error would still hold them.
func (s secrets) safe(err error) error {
	text := err.Error()
	if e, ok := errors.AsType[*url.Error](err); ok {
		text = e.Err.Error() // the rest quotes the URL, whose path may be a key
	}
	return errors.New(plain.Short(s.hide(text), maxErrorBytes))
}
