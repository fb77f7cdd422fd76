package secret

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

var (
	// credentialName matches the endings of the names that may carry a credential.
	credentialName = lazy.Regexp(`(auth|authorization|authentication|cookie|session([-_]?id)?|secret|pass(word|wd|phrase|code)|` +
		`credentials?|signature|hmac|jwt|bearer|key|token|(^|[-_.])(otp|pat|sid|sig))$`)
	// dataName matches the names of keys and tokens that only say which data is meant.
	dataName = lazy.Regexp(`(idempotency|partition|row|range|routing|sort|cache|object|public|project|` +
		`page|paging|pagination|next|continuation|cursor|sync|delta|resume|lock|request)[-_]?(key|token)$`)
)

// IsCredentialName reports whether a header, cookie or argument is named like one that carries a credential.
func IsCredentialName(name string) bool {
	name = strings.ToLower(name)
	return credentialName().MatchString(name) && !dataName().MatchString(name)
}
