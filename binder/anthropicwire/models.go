package anthropicwire

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
)

// inline lists the models known to take inline tools. A version does not tell:
// claude-opus-5 takes them, and claude-sonnet-5 does not.
var inline = []string{
	"opus-4-8", "opus-5", "opus-5-5", "opus-5-6",
	"fable-5", "fable-5-1", "fable-5-2",
	"mythos-5", "mythos-5-1",
	"sonnet-5-5", "sonnet-5-6",
	"haiku-5-5",
}

var claude = regexp.MustCompile(`claude-([a-z]+-(\d)(?:[-.](\d\d?))?)(?:$|[-@:])`)

// traits are what a model's name tells.
type traits struct {
	mode binder.Mode // the default
	// provider is who can take back its native replies. Other makers' models
	// speak this API too, and Claude refuses their signatures.
	provider string
	// bound says that its thinking blocks are bound to what came before them.
	bound bool
}

func traitsOf(name string) traits {
	if !strings.Contains(name, "claude") {
		return traits{mode: binder.ModeAppend, provider: api + "@" + name}
	}
	m := claude.FindStringSubmatch(name)
	if m == nil {
		return traits{mode: binder.ModeAppend, provider: api, bound: !strings.Contains(name, "claude-3")}
	}
	major, _ := strconv.Atoi(m[2])
	minor, _ := strconv.Atoi(m[3])
	version := 100*major + minor
	t := traits{mode: binder.ModeDeferred, provider: api, bound: version >= 501}
	switch {
	case !strings.HasPrefix(name, "claude-") || version < 405: // a prefix means a cloud or gateway
		t.mode = binder.ModeAppend
	case slices.Contains(inline, m[1]) && !strings.Contains(name, "@"):
		t.mode = binder.ModePositional
	}
	return t
}
