package protocol

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// A Target says where a codec's requests go.
type Target struct {
	// Host is the server's host name, without a port.
	Host string
	// Vertex says that the server is Google's Vertex AI, or a gateway to it, whatever its host.
	Vertex bool
	Model  string
	// Mode overrides the default for this host and model, unless it is empty.
	Mode wire.Mode
}

// In reports whether the target's host is domain, or lies under it.
func (t Target) In(domain string) bool {
	host := strings.ToLower(t.Host)
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// OnVertex reports whether the target is known to be Vertex AI, or has one of its hosts.
func (t Target) OnVertex() bool {
	return t.Vertex || t.In("googleapis.com") && strings.Contains(strings.ToLower(t.Host), "aiplatform")
}

// A Send delivers a request body, and returns the body of a successful response,
// which the codec closes. stream says that the request asks for a stream. Its
// error is passed on as it is, so it should be a [*wire.ModelError].
type Send func(body string, stream bool) (io.ReadCloser, error)

// CheckMode returns an error unless the API can do mode.
func CheckMode(api string, mode wire.Mode, can ...wire.Mode) error {
	if slices.Contains(can, mode) {
		return nil
	}
	return fmt.Errorf("%s cannot do the mode %q; it has %v", api, mode, can)
}

// CheckFields returns an error that names the fields of body which would take
// over the history or tools.
func CheckFields(body string, owned ...string) error {
	var taken []string
	for _, field := range owned {
		if v := gjson.Get(body, field); IsSet(v) || v.IsObject() {
			taken = append(taken, field)
		}
	}
	if taken == nil {
		return nil
	}
	return fmt.Errorf("the request sets %s, which would take history or tools away from the binder", strings.Join(taken, ", "))
}

// Reply returns an assistant's message that has text, if there is any.
func Reply(text string) wire.Message {
	m := wire.Message{Role: wire.RoleAssistant}
	if text != "" {
		m.Parts = []catalog.Part{catalog.Text(text)}
	}
	return m
}

// SameContext reports whether a reply was made in the context that has this
// fingerprint.
//
// A provider ties parts of a reply, such as its signatures, to something in the
// request that it answered. A codec stores the fingerprint of that something,
// made with package digest, in [wire.Native.Context]. Where a later request has
// the same fingerprint, the reply goes back as it came. Elsewhere, the codec
// mends or drops the parts that were tied.
func SameContext(native wire.Native, fingerprint string) bool {
	// Conversations of version 1 hold a short context itself, not its fingerprint.
	return native.Context == fingerprint || digest.Of(native.Context) == fingerprint
}
