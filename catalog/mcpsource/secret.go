package mcpsource

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// secretsOf returns the values that a server or the network may echo, and that
// we must not repeat.
func secretsOf(s *Server) secret.Set {
	values := slices.Concat(s.expanded, secretsInArguments(s.Args))
	values = slices.DeleteFunc(values, func(value string) bool { return isPath(s.Dir, value) })
	values = slices.Concat(values, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), []string{s.URL, s.OAuthClient.Secret})
	for _, text := range slices.Concat(values, s.Args) {
		for _, address := range addressForm().FindAllString(text, -1) {
			values = append(values, secret.InURL(address)...)
		}
	}
	return secret.Of(values...)
}

// longRun matches more letters and digits in a row than an ordinary name has.
var longRun = lazy.Regexp(`[A-Za-z0-9]{20,}`)

// credentialsOf returns only the secrets that their name or their look gives away, with those among a link's own headers.
// They are for definitions, which would be spoilt if a setting such as "issues" or "us-east-1" were hidden there.
func credentialsOf(s *Server, headers map[string]string) secret.Set {
	values := []string{s.OAuthClient.Secret}
	add := func(name, value string) {
		if values = append(values, secret.InText(value)...); secret.IsCredentialName(name) {
			values = append(values, value)
		}
		for _, run := range longRun().FindAllString(value, -1) {
			if strings.ContainsAny(run, "0123456789") {
				values = append(values, run)
			}
		}
	}
	for _, settings := range []map[string]string{s.Env, s.Headers, headers, {"url": s.URL}} {
		for name, value := range settings {
			add(name, value)
		}
	}
	flag := ""
	for _, arg := range s.Args {
		add(flag, arg)
		flag = flagName().FindString(arg)
	}
	return secret.Of(values...).Distinctive()
}

// Any argument may be a secret, so these match the few kinds that are known not
// to be, and that an error needs in order to make sense.
var (
	addressForm = lazy.Regexp(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"']+`)
	flagName    = lazy.Regexp(`^--?(?:[A-Za-z]|[a-z]+(?:[-_.][a-z]+|[A-Z][a-z]+)*)$`)
	publicFlag  = lazy.Regexp(`^--(?:host|hostname|port|transport|mode|format|region|log-level|toolsets?|from|package|python)$`)
	publicWord  = lazy.Regexp(`^(?:server|stdio|connect|gateway|remote|(?:[a-z./-]*[/-])?(?:mcp|server)(?:-[a-z-]+)?(?:[@:][a-z0-9.]{1,8})?|@[a-z0-9-]+/[a-z0-9.-]+(?:@[a-z0-9.]+)?)$`)
)

// secretsInArguments returns what may be secret in a command's arguments. It
// leaves addresses to the caller, since only parts of those are.
func secretsInArguments(args []string) (values []string) {
	for i, arg := range args {
		values = append(values, secret.InText(arg)...)
		flag, value := "", arg
		if name, rest, ok := strings.Cut(arg, "="); ok && flagName().MatchString(name) {
			flag, value = name, rest
		} else if i > 0 && flagName().MatchString(args[i-1]) {
			flag = args[i-1]
			values = append(values, secret.InText(flag+"="+arg)...)
		}
		if flagName().MatchString(value) || publicFlag().MatchString(flag) || publicWord().MatchString(value) || addressForm().FindString(value) == value {
			continue
		}
		// The secret may be only the end of it, as in NAME=key, user:key or -pkey.
		values = append(values, value)
		if at := strings.IndexAny(value, "=:"); at >= 0 {
			values = append(values, strings.TrimSpace(value[at+1:]))
		}
		if len(value) > 2 && value[0] == '-' {
			values = append(values, value[2:])
		}
	}
	return values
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
