package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A verdict is what a rule says of its tools. A greater one is stricter.
type verdict int

const (
	allow verdict = iota
	ask
	deny
)

// verdictOf reads an app's word for a verdict. One that we do not know denies.
func verdictOf(word gjson.Result) verdict {
	switch word.String() {
	case "allow", "true":
		return allow
	case "ask", "ask_user":
		return ask
	}
	return deny
}

// A rule is one of an app's permissions.
type rule struct {
	origin
	verdict verdict
	// pattern matches the app's names for tools or, if server is set, that server's own. A * matches any text.
	server, pattern string
	// written is how the user knows the rule.
	written string
	// condition says what else the rule depends on. toolcrib has no such rules.
	condition string
	// across is set by forServer if the rule names tools of any server. It is then the rule as mcpsource reads it.
	across string
}

func (r rule) String() string { return fmt.Sprintf("%s in %s", r.written, r.path) }

var notInPatterns = lazy.Regexp(`[^\w*-]`)

// forServer returns the rule as rules about one server's own names, which the app starts with prefix.
func (r rule) forServer(server, prefix string) (rules []rule) {
	// Apps and their users differ in which characters of a name they replace. A rule that restricts holds in every spelling.
	respelled := func(name string) string { return name }
	if r.verdict != allow {
		respelled = func(name string) string { return notInPatterns().ReplaceAllString(name, "_") }
	}
	if respelled(r.server) == respelled(server) || r.server == "*" {
		if r.server == "*" && r.pattern != "*" {
			r.across = "mcp__*__" + r.pattern
		}
		return []rule{r}
	}
	for i := 1; i <= len(r.pattern) && r.server == ""; i++ {
		// The pattern's head matches the prefix, and a * at its end goes on into the tool's name.
		head, own := r.pattern[:i], r
		if own.pattern = r.pattern[i:]; strings.HasSuffix(head, "*") {
			own.pattern = "*" + own.pattern
		}
		if strings.Contains(head, "*") && own.pattern != "*" {
			own.across = r.pattern
		}
		// What starts with half of the prefix's separator is an accident, and no tool's name.
		accident := strings.HasSuffix(prefix, "__") && strings.Contains(head, "*") && (strings.HasPrefix(own.pattern, "_") || strings.HasPrefix(own.pattern, "*__"))
		if own.pattern != "" && !accident && match.Match(respelled(prefix), respelled(head)) {
			rules = append(rules, own)
		}
	}
	return rules
}

// overlaps reports whether one name may match both rules.
func (r rule) overlaps(other rule) bool {
	a, b := strings.Split(r.pattern, "*"), strings.Split(other.pattern, "*")
	if len(a) == 1 || len(b) == 1 {
		return match.Match(r.pattern, other.pattern) || match.Match(other.pattern, r.pattern)
	}
	endA, endB := a[len(a)-1], b[len(b)-1]
	return (strings.HasPrefix(a[0], b[0]) || strings.HasPrefix(b[0], a[0])) && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// The guards that rules become. All but the last are lists in a server's entry.
const (
	guardInclude     = "include"
	guardExclude     = "exclude"
	guardAsk         = "requireApproval"
	guardAutoApprove = "autoApprove"
	// guardAllowFlag is the only one that lifts guardAsk.
	guardAllowFlag = "--allow"
)

// A guard is a rule in toolcrib's terms.
type guard struct {
	kind string
	rule
}

// guardsFor translates one server's rules, of which the first that matches decides. Among toolcrib's guards the strictest
// does, so a rule that makes an exception to a later one needs care.
func guardsFor(rules []rule) (guards []guard, err error) {
	var earlier []rule
	for _, r := range rules {
		if slices.ContainsFunc(earlier, func(e rule) bool { return match.Match(r.pattern, e.pattern) }) {
			continue
		}
		if r.condition != "" {
			return nil, fmt.Errorf("the rule %s cannot be carried over, because it depends on %s", r, r.condition)
		}
		kind, excepted := []string{guardAutoApprove, guardAsk, guardExclude}[r.verdict], false
		for i, e := range earlier {
			if e.verdict >= r.verdict || !e.overlaps(r) {
				continue
			}
			askedFirst := slices.ContainsFunc(earlier[:i], func(first rule) bool { return first.verdict == ask && first.overlaps(e) })
			switch {
			case r.verdict == ask && !askedFirst:
				guards = append(guards, guard{guardAllowFlag, e})
			case r.verdict == deny && r.pattern == "*":
				guards, excepted = append(guards, guard{guardInclude, e}), true
			default:
				return nil, fmt.Errorf("the rule %s cannot be carried over together with its exception %s", r, e)
			}
		}
		if !excepted {
			guards = append(guards, guard{kind, r})
		}
		earlier = append(earlier, r)
	}
	return guards, nil
}
