package setup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// checkMentions fails if a hook or an agent is about some of the server's tools. It would see only call_tool.
// It adds to the plan the hooks of which that cannot be told without understanding their scripts.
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
		seesAll := m.app.runs(mention, prefix+"any_tool")
		goesOn := seesAll && m.app.runs(mention, m.app.prefix(m.entry)+portable.CallTool)
		aimed := seesAll || mention.picks(server, prefix) || pattern.MatchString(mention.matcher)
		if aimed && !goesOn || pattern.MatchString(mention.text) {
			return fmt.Errorf("%s in %s is about tools of the server %q, and cannot be carried over", mention.what, mention.path, server)
		}
		if hook := mention.what + " in " + mention.path; (goesOn || m.app.runsByWord(mention, prefix)) && !slices.Contains(m.plan.hooks, hook) {
			m.plan.hooks = append(m.plan.hooks, hook)
		}
	}
	return nil
}

// checkHooks fails if there are hooks that may be guards, unless the user has said that they are none.
func (p *Plan) checkHooks(opts Options) error {
	if len(p.hooks) == 0 {
		return nil
	}
	const effect = "Behind toolcrib, a hook sees call_tool or call_read_tool, and the tool's own name only among the arguments."
	if opts.IgnoreHooks {
		p.notef("%s That goes for %s.", effect, strings.Join(p.hooks, ", and "))
		return nil
	}
	return fmt.Errorf("nothing was changed, because these may refuse or ask about the servers' tools:\n  %s\n%s\n"+
		"If they only log or notify, or guard only the app's own tools, run this again with --ignore-hooks.\n"+
		"Otherwise, first write what they guard as the app's deny or ask rules, which are carried over, and then give that flag", strings.Join(p.hooks, "\n  "), effect)
}

var (
	// wordList matches a matcher that is only names between bars.
	wordList = lazy.Regexp(`^[\w|]+$`)
	// lowerCaseWord matches what looks like a part of a server's tool's name. Claude Code's own tools start with a capital.
	lowerCaseWord = lazy.Regexp(`\b[a-z]\w+`)
)

// runs reports whether the app runs a hook for the tool of this name.
func (a *app) runs(hook mention, tool string) bool {
	switch {
	case hook.matcher == "", hook.matcher == "*":
		return hook.matcher == "*"
	case wordList().MatchString(hook.matcher) && !a.matchesParts:
		return slices.Contains(strings.Split(hook.matcher, "|"), tool)
	}
	pattern, err := schema.CompilePattern(hook.matcher)
	return err != nil || pattern.MatchString(tool) // The app may understand a pattern that we do not.
}

// runsByWord reports whether a hook runs for a server's tool that is named by a word of its matcher, as "(drop|delete).*" does.
func (a *app) runsByWord(hook mention, prefix string) bool {
	return slices.ContainsFunc(lowerCaseWord().FindAllString(hook.matcher, -1), func(word string) bool {
		return !strings.HasPrefix(word, "mcp_") && !portable.IsClientsOwnTool(word) && a.runs(hook, prefix+word)
	})
}

// anyText matches the ways in which a regular expression says "any text".
var anyText = lazy.Regexp(`(\.|\\[wS]|\[[^]]*\])[*+]\??`)

// picks reports whether a hook's matcher may pick some of a server's tools, as .*delete.* does.
// It reads each piece between the bars and brackets as a pattern of its own.
func (m mention) picks(server, prefix string) (some bool) {
	pieces := strings.FieldsFunc(anyText().ReplaceAllString(m.matcher, "*"), func(c rune) bool { return strings.ContainsRune("|()^$", c) })
	for i, piece := range pieces {
		// A lone * after a group, as in (Edit|Write).*, only ends the names before it.
		if i == 0 || piece != "*" {
			some = some || len(rule{verdict: deny, pattern: piece}.forServer(server, prefix)) > 0
		}
	}
	return some
}
