package setup

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// checkMentions fails if a hook or an agent is about some of the server's tools. It would see only call_tool.
func (m *move) checkMentions(server string) error {
	prefix := m.app.prefix(server)
	names := `(^|[^\w-])` + regexp.QuoteMeta(strings.TrimRight(prefix, "_")) + `[_*]`
	if strings.HasPrefix(prefix, "mcp_") {
		bare := strings.Trim(strings.TrimPrefix(prefix, "mcp_"), "_")
		names = `(^|[^\w-])mcp_+(` + regexp.QuoteMeta(bare) + `(_|[^\w-]|$)|[.*(\[\\])`
	}
	pattern := regexp.MustCompile(names)
	for _, mention := range m.survey.mentions {
		if !mention.meets(m.scope.origin) {
			continue
		}
		some, all := mention.picks(server, prefix)
		if some && !all || pattern.MatchString(mention.text) {
			return fmt.Errorf("%s in %s is about tools of the server %q, and cannot be carried over", mention.what, mention.path, server)
		} else if all {
			m.plan.notef("%s has %s for every tool. It will see call_tool or call_read_tool, with the tool's own name among the arguments. "+
				"If it refuses tools by their names, teach it that, or leave their servers where they are with --keep.", mention.path, mention.what)
		}
	}
	return nil
}

// anyText matches the ways in which a regular expression says "any text".
var anyText = lazy.Regexp(`(\.|\\[wS]|\[[^]]*\])[*+]\??`)

// picks reports whether a hook's matcher may pick some of a server's tools, as .*delete.* does, and whether it picks all tools.
// It reads each piece between the bars and brackets as a pattern of its own.
func (m mention) picks(server, prefix string) (some, all bool) {
	pieces := strings.FieldsFunc(anyText().ReplaceAllString(m.matcher, "*"), func(c rune) bool { return strings.ContainsRune("|()^$", c) })
	for i, piece := range pieces {
		// A lone * after a group, as in (Edit|Write).*, only ends the names before it.
		if i == 0 || piece != "*" {
			some = some || len(rule{verdict: deny, pattern: piece}.forServer(server, prefix)) > 0
		}
	}
	return some, len(pieces) == 1 && pieces[0] == "*"
}
