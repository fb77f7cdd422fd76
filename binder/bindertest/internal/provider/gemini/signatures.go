package gemini

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
)

// SignsCalls reports whether a model is one of Gemini's that sign their calls, and want the signatures back.
func SignsCalls(model string) bool { return provider.Version(model, "gemini-") >= 300 }

// UnsignedCalls finds a call that lacks its signature. They are wanted only since the user last
// spoke, which is where a reader starts again from the zero value.
type UnsignedCalls struct{ first string }

// Note records that the first call of a model's turn has no signature.
func (u *UnsignedCalls) Note(at, name string) {
	u.first = cmp.Or(u.first, fmt.Sprintf("%q at %s", name, at))
}

// Check rejects r if a call was noted, and its model wants signatures.
func (u *UnsignedCalls) Check(r *provider.Request) {
	if u.first != "" && SignsCalls(r.Model) {
		r.Reject("Function call is missing a thought_signature in functionCall parts. Additional data, function call %s.", u.first)
	}
}

// SkipSignature stands in for the signature of a call that Gemini did not make.
const SkipSignature = "skip_thought_signature_validator"

// isSkipSignature takes the placeholder as it is, and as an SDK encodes it for a field of bytes.
func isSkipSignature(signature string) bool {
	decoded, _ := provider.DecodeBase64(signature)
	return signature == SkipSignature || string(decoded) == SkipSignature
}

// continuationSubject is what a continuation token signs. No function can have this name.
const continuationSubject = "(continuation)"

// signature signs a call by its name, or text by an empty subject. Signatures of the Gemini API
// and of Google Cloud are not valid on the other. The first bytes show which alphabet is in use.
func (r *reader) signature(subject string) string {
	return base64.StdEncoding.EncodeToString([]byte("\xfb\xff" + provider.Sign(subject, fmt.Sprint(r.OnCloud))))
}

func (r *reader) isSignature(signature, subject string) bool {
	decoded, err := provider.DecodeBase64(signature)
	return err == nil && base64.StdEncoding.EncodeToString(decoded) == r.signature(subject)
}
