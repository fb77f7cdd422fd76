package mcpsource

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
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
	values := slices.Concat(s.expanded, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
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

// with adds values, whole and by word, since a token is echoed without its "Bearer".
func (s secrets) with(values []string) secrets {
	s = slices.Clone(s)
	for _, value := range values {
		for _, part := range append(strings.Fields(value), value) {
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
