package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// InURL returns the parts of an address that may be a credential: its user and
// password, the values in its query, and each segment of its path that is not
// made of ordinary words. An address that does not parse is returned whole.
func InURL(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return []string{address}
	}
	var found []string
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		found = append(append(found, password, basic), InText(address)...)
	}
	if u.RawQuery != "" {
		found = append(found, u.RawQuery)
	}
	for _, values := range u.Query() {
		found = append(found, values...)
	}
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if segment != "" && !routeName().MatchString(segment) {
			decoded, _ := url.PathUnescape(segment)
			found = append(found, segment, decoded)
		}
	}
	return found
}

// routeName matches the segments of a path that name a route and are no key: one
// short word in lower case, or a version such as v1beta.
var routeName = lazy.Regexp(`^(?:[a-z]{1,11}|v\d{1,2}(?:alpha|beta)?\d?)$`)

// credentialForms capture the user and password of a URL, and what follows a
// telling name, as in --api-key=…, ?token=…, Password=…; or Authorization: Bearer ….
var credentialForms = []func() *regexp.Regexp{
	lazy.Regexp(`://([^\s/:@"]*:([^\s"]+?)|[^\s/:@"]+)@[^\s/@"]*(?:[\s/"]|$)`),
	lazy.Regexp(`(?i)(?:key|token|secret|password|passwd|pwd|authorization)["']?\s*[=:]\s*["']?(?:(?:bearer|basic|token) +)?([^\s"'&;]+)`),
}

// InText returns what a text itself marks as a credential: the user and password
// of a URL, and the value after a name such as "token" or "password".
func InText(text string) (found []string) {
	for _, form := range credentialForms {
		for _, match := range form().FindAllStringSubmatch(text, -1) {
			for _, part := range match[1:] {
				decoded, _ := url.PathUnescape(part)
				found = append(found, part, decoded)
			}
		}
	}
	return found
}

// appendPieces appends the pieces in which a server may echo a value. It goes by
// word as well as whole, because an echoed token often loses its "Bearer".
func appendPieces(pieces []string, value any) []string {
	switch value := value.(type) {
	case string:
		pieces = append(pieces, value)
		pieces = append(pieces, strings.Fields(value)...)
		pieces = append(pieces, InText(value)...)
		var inner any
		if json.Unmarshal([]byte(value), &inner) == nil {
			pieces = appendPieces(pieces, inner)
		}
	case []any:
		for _, item := range value {
			pieces = appendPieces(pieces, item)
		}
	case map[string]any:
		for _, member := range value {
			pieces = appendPieces(pieces, member)
		}
	}
	return pieces
}
