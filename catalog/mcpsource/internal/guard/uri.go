package guard

import (
	"encoding/hex"
	"path"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

var (
	// uriParts captures a URI's scheme, host, path and query. Unlike url.Parse it refuses no flaw, since servers do not.
	uriParts = lazy.Regexp(`^([^:/?#]+):(?://(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(\?[^#]*)?`)
	escape   = lazy.Regexp(`%[[:xdigit:]]{2}`)
	// asBrowsers edits a URI as the parsers of browsers and Node.js do.
	asBrowsers = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/")
)

// NormalURI spells a URI as its server may read it, so that escapes, "..", white space and
// the case of its host do not lead round a guard. The query, if any, starts with "?".
func NormalURI(uri string) (address, query string) {
	parts := uriParts().FindStringSubmatch(asBrowsers.Replace(strings.TrimFunc(uri, func(r rune) bool { return r <= ' ' })))
	if parts == nil {
		return uri, ""
	}
	scheme, host, rest := strings.ToLower(parts[1]), strings.ToLower(parts[2]), unescape(parts[3])
	if scheme == "file" && host == "localhost" {
		host = ""
	}
	switch {
	case rest == "":
	case rest[0] == '/':
		rest = path.Clean(rest)
	case host == "":
		return scheme + ":" + rest, unescape(parts[4])
	}
	return scheme + "://" + host + rest, unescape(parts[4])
}

func unescape(text string) string {
	return escape().ReplaceAllStringFunc(text, func(escaped string) string {
		b, _ := hex.DecodeString(escaped[1:]) // The pattern has checked it.
		return string(b)
	})
}
