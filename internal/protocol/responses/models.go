package responses

import (
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// needsNamespace matches the models before gpt-5.6, which refuse any call to an added tool that has no namespace.
var needsNamespace = lazy.Regexp(`^(o\d|gpt-4|gpt-5(\.[0-5])?($|-))`)

// clientTools are the types of tool that the app would have to run.
var clientTools = []string{"function", "custom", "namespace", "tool_search", "computer", "computer_use", "computer_use_preview", "local_shell", "apply_patch"}

// defaultMode is positional only at OpenAI, since other servers may drop added tools without an error.
func defaultMode(target protocol.Target) wire.Mode {
	if target.In(openai.Domain) {
		return wire.ModePositional
	}
	return wire.ModeAppend
}

// callID returns the ID to send for a call. The API limits only its length.
func callID(id string) string {
	if len(id) <= portable.MaxNameLen {
		return id
	}
	return portable.CallID(id)
}
