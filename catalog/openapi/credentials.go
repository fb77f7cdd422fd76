package openapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// Many documents declare a credential as an ordinary parameter, and not as a
// security scheme. These patterns recognise one. Names are matched in lower case.
var (
	// credentialQuery is narrower than [secret.IsCredentialName], since a "token" or "key" in a query is often only data.
	credentialQuery = lazy.Regexp(`^(x[-_])?((api|app|access|auth|secret|subscription)[-_]?key|` +
		`(access|api|auth|bearer|oauth|private|refresh|session)[-_]?token|(api|app|client)[-_]?secret)$`)
	// credentialField is narrower still, since a body often carries the tokens of other services as data.
	credentialField = lazy.Regexp(`^api[-_]?(key|token|secret)$`)
	// credentialText matches a description that opens by calling its parameter a credential.
	credentialText = lazy.Regexp(`(?i)^\W*((the|an?|your|valid|personal|secret|required|optional|\w+['’]s)\W+)*` +
		`(([\w-]+ )?(api[ -]?(key|token|secret)|(access|auth|authentication|authorization|bearer|oauth2?) (key|token)|secret key|client secret))(?:$|[.,;:)]| (\(|for|to|used|that|from|with|required|obtained|issued|provided))`)
	// protocolHeader matches the headers that steer a request or say whom it is from.
	protocolHeader = lazy.Regexp(`^(host|accept|accept-encoding|content-(type|length|encoding)|transfer-encoding|connection|upgrade|te|trailer|expect|` +
		`forwarded|x-forwarded-.*|x-real-ip|x-(original|rewrite)-url|x-(http-)?method(-override)?|proxy-.*)$`)
)

func (c *client) isCredential(s slot) bool {
	switch s.in {
	case inPath:
		return false
	case inQuery:
		return c.keys[s] || credentialQuery().MatchString(s.name)
	}
	return c.keys[s] || secret.IsCredentialName(s.name)
}

// describedAsCredential reports whether a parameter's own words call it a credential.
func describedAsCredential(parameter object) bool {
	s := slotOf(parameter["in"].Str, parameter["name"].Str)
	isPassword := parameter["format"].Str == "password" || parameter["schema"].Get("format").Str == "password"
	return isPassword && (s.in == inHeader || s.in == inCookie) || s.in != inPath && callsItCredential(s.name, parameter["description"].Str)
}

// callsItCredential spares an ID, which is the thing that an operation acts on.
func callsItCredential(name, description string) bool {
	return (!strings.HasSuffix(name, "id") || name == "appid") && credentialText().MatchString(strings.TrimSpace(description))
}

// credentialFields returns the arguments, or their paths, that carry a credential at the top of a body or of its alternatives.
func (c *client) credentialFields(b *body, s *schema) (arguments []string) {
	for _, p := range s.fields() {
		_ = p.schema.load() // Writing the schema reports any flaw.
		name := strings.ToLower(p.name)
		seemsSo := credentialField().MatchString(name) || c.keys[slotOf(inQuery, name)] || callsItCredential(name, p.schema.description)
		asField := seemsSo && !p.schema.readOnly && !p.schema.is("array") && slices.ContainsFunc(p.schema.leaves(), func(leaf *schema) bool { return leaf.is("string") })
		asParameter := b.hasParameters(s.doc) && c.isCredential(slotOf(inQuery, name))
		if !asField && !asParameter {
			continue
		}
		if i := slices.IndexFunc(b.members, func(m member) bool { return m.name == p.name }); i >= 0 {
			arguments = append(arguments, b.members[i].argument)
		} else if !strings.Contains(b.argument+p.name, ".") {
			arguments = append(arguments, b.argument+"."+p.name)
		}
	}
	return arguments
}

// withholds reports whether a parameter is not the model's to fill in.
func (c *client) withholds(in, name string) bool {
	s := slotOf(in, name)
	return c.given[s] || c.isCredential(s) ||
		s.in == inHeader && protocolHeader().MatchString(s.name) ||
		s.in == inQuery && s.name == "_method"
}

// credentialsIn returns the credentials in a request, as far as their names give them away.
func (c *client) credentialsIn(req *http.Request) (found []string) {
	for name, values := range req.Header {
		if name != "Cookie" && c.isCredential(slotOf(inHeader, name)) {
			found = append(found, values...)
		}
	}
	for name, values := range req.URL.Query() {
		if c.isCredential(slotOf(inQuery, name)) {
			found = append(found, values...)
		}
	}
	for _, cookie := range req.Cookies() {
		if c.isCredential(slotOf(inCookie, cookie.Name)) {
			found = append(found, cookie.Value)
		}
	}
	if _, password, ok := req.BasicAuth(); ok {
		found = append(found, password)
	}
	return found
}

// suppliedByApp returns every value that may be a credential of a request: those
// that the app gave us, and those that its transport added on the way to sent.
func (c *client) suppliedByApp(perCall map[string]string, built, sent *http.Request) []string {
	found := slices.Concat(slices.Collect(maps.Values(c.headers)), slices.Collect(maps.Values(perCall)), c.credentialsIn(sent))
	for _, cookie := range sent.Cookies() {
		found = append(found, cookie.Value)
	}
	if c.base != nil {
		found = append(found, secret.InURL(c.base.String())...)
	}
	for name, values := range sent.Header {
		if built.Header[name] == nil && name != "Referer" {
			found = append(found, values...)
		}
	}
	builtQuery := built.URL.Query()
	for name, values := range sent.URL.Query() {
		if !builtQuery.Has(name) {
			found = append(found, values...)
		}
	}
	return found
}
