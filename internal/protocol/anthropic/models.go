package anthropic

import (
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// inline lists the models known to take inline tools. A version does not tell:
// claude-opus-5 takes them, and claude-sonnet-5 does not. Any other model gets the
// deferred mode, and so does every model on Vertex AI, which takes no inline tools.
var inline = []string{
	"opus-4-8", "opus-5", "opus-5-5", "opus-5-6",
	"fable-5", "fable-5-1", "fable-5-2",
	"mythos-5", "mythos-5-1", "mythos-5-2",
	"sonnet-5-5", "sonnet-5-6",
	"haiku-5-5",
}

var claude = lazy.Regexp(`claude-([a-z]+-(\d)(?:[-.](\d\d?))?)(?:$|[-@:])`)

// notHosted matches the types of tool that the app would have to run or answer, or that would pick its tools.
var notHosted = lazy.Regexp(`^($|custom$|(bash|browser|computer|memory|text_editor|tool_search|wait)_)`)

// traits are what a model's name tells.
type traits struct {
	mode wire.Mode // the default
	// origin names who can take back its replies. Other makers' models speak
	// this API too, and Claude refuses their signatures.
	origin string
	// bound says that its thinking blocks are bound to what came before them.
	bound bool
	// thinksByDefault says that it is known to think adaptively when a request has no setting for that.
	thinksByDefault bool
}

func traitsOf(target protocol.Target) traits {
	name := target.Model
	if !strings.Contains(name, "claude") {
		return traits{mode: wire.ModeAppend, origin: API + "@" + name}
	}
	m := claude().FindStringSubmatch(name)
	if m == nil {
		return traits{mode: wire.ModeAppend, origin: API, bound: !strings.Contains(name, "claude-3")}
	}
	major, _ := strconv.Atoi(m[2])
	minor, _ := strconv.Atoi(m[3])
	version := 100*major + minor
	t := traits{mode: wire.ModeDeferred, origin: API, bound: version >= 501, thinksByDefault: version >= 500}
	switch {
	case !strings.HasPrefix(name, "claude-") || version < 405: // a prefix means a cloud or gateway
		t.mode = wire.ModeAppend
	case slices.Contains(inline, m[1]) && !target.OnVertex() && !strings.Contains(name, "@"): // only Vertex AI's names have an @
		t.mode = wire.ModePositional
	}
	return t
}

func (t traits) isClaude() bool { return t.origin == API }
