package mcpsource

import (
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const maxErrorBytes = 2 << 10

// secretsOf returns the values that a server or the network may echo, and that
// we must not repeat.
func secretsOf(s *Server) secret.Set {
	values := slices.Clone(s.expanded)
	for i, arg := range s.Args {
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.HasPrefix(arg, "-") {
			values = append(values, secret.InText(s.Args[i-1]+"="+arg)...)
		}
		values = append(values, secret.InText(arg)...)
	}
	values = slices.DeleteFunc(values, func(value string) bool { return isPath(s.Dir, value) })
	values = slices.Concat(values, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)))
	return secret.Of(values...).With(secret.InURL(s.URL)...).With(s.URL)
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

// printable returns err as one bounded line with no secret. It wraps nothing,
// because a wrapped error would still hold them.
func printable(err error, secrets secret.Set) error {
	text := err.Error()
	if e, ok := errors.AsType[*url.Error](err); ok {
		text = e.Err.Error() // the rest quotes the URL, whose path may be a key
	}
	return errors.New(plain.Short(secrets.Hide(text), maxErrorBytes))
}
