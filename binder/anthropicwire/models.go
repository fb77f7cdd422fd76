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

var claude = regexp.MustCompile(`claude-([a-z]+-(\d)(?:[-.](\d))?)(?:$|[-@:])`)

// traits returns a model's default mode, and whether its thinking blocks are
// bound to what came before them.
func traits(name string) (mode binder.Mode, bound bool) {
	m := claude.FindStringSubmatch(name)
	if m == nil {
		return binder.ModeAppend, strings.Contains(name, "claude") && !strings.Contains(name, "claude-3")
	}
	major, _ := strconv.Atoi(m[2])
	minor, _ := strconv.Atoi(m[3])
	version := 10*major + minor
	switch {
	case !strings.HasPrefix(name, "claude-") || version < 45: // a prefix means a cloud or gateway
		mode = binder.ModeAppend
	case slices.Contains(inline, m[1]) && !strings.Contains(name, "@"):
		mode = binder.ModePositional
	default:
		mode = binder.ModeDeferred
	}
	return mode, version >= 51
}
