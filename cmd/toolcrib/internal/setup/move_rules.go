package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// rulesFor returns the app's rules for one server, in their order. Where a rule holds in fewer folders than the
// server does, one that restricts it now holds in all of them, and one that allows it in none.
func (m *move) rulesFor(server string) (rules []rule) {
	// A rule that asks in one project must not hide a rule that restricts in the others, and so gives way to those.
	givingWay := -1 // the index of the first such rule
	for _, general := range m.survey.rules {
		if !general.meets(m.scope.origin) {
			continue
		}
		for _, r := range general.forServer(server, m.app.prefix(server)) {
			switch holdsThroughout := r.dir == "" || r.dir == m.scope.dir; {
			case givingWay >= 0 && (r.verdict == deny || r.verdict == ask && holdsThroughout):
				rules = slices.Insert(rules, givingWay, r)
				givingWay++
			case givingWay < 0 && r.verdict == ask && !holdsThroughout:
				rules, givingWay = append(rules, r), len(rules)
			case r.verdict != allow || holdsThroughout && r.condition == "":
				rules = append(rules, r)
			case server != m.entry && (r.dir == "" || slices.Contains(m.survey.here, r.dir)):
				m.plan.notef("The rule %s is not carried over, since it would then allow more.", r)
			}
		}
	}
	return rules
}

// decides returns the rule that the app will apply to one of toolcrib's own tools.
func (m *move) decides(tool string) (r rule, ok bool) {
	for _, r := range m.rulesFor(m.entry) {
		if r.condition == "" && match.Match(tool, r.pattern) {
			return r, true
		}
	}
	return r, false
}

// checkEntryCanRun fails if the app would refuse toolcrib itself. Its guards are not ours to lift.
func (m *move) checkEntryCanRun() error {
	for _, list := range m.survey.switches {
		if list.meets(m.scope.origin) && list.switchesOff(m.entry) {
			return fmt.Errorf("%s in %s would keep %q from starting; let it in there first", list.setting, list.path, m.entry)
		}
	}
	for _, tool := range []string{portable.RequestTools, portable.CallTool, portable.CallReadTool} {
		if r, ok := m.decides(tool); ok && r.verdict == deny {
			return fmt.Errorf("the rule %s would deny toolcrib's own tools; allow %q there first", r, m.app.prefix(m.entry)+"*")
		}
	}
	return nil
}

// carryRules writes the app's rules for one server into its entry.
func (m *move) carryRules(server string) error {
	if err := m.checkMentions(server); err != nil {
		return err
	}
	rules := m.rulesFor(server)
	if blanket, ok := m.decides(portable.CallTool); ok && blanket.verdict == ask && m.app.cannotBeAsked {
		// The app goes on asking by this rule before each call. As a guard, it would refuse them all.
		if i := slices.IndexFunc(rules, func(r rule) bool { return r.pattern == "*" && r.String() == blanket.String() }); i >= 0 {
			rules = rules[:i]
		}
	}
	guards, err := guardsFor(rules)
	if err != nil {
		return fmt.Errorf("for the server %q, %w", server, err)
	}

	for _, g := range guards {
		if err := m.checkNotLifted(server, g, guards); err != nil {
			return err
		}
		line := fmt.Sprintf("  + %s: %s %s, from %s", server, g.kind, g.pattern, g.rule)
		switch list := map[string]string{guardExclude: "deny", guardAsk: "ask"}[g.kind]; {
		case g.kind == guardAllowFlag:
			if pattern := server + "/" + g.pattern; !slices.Contains(m.allowed, pattern) {
				m.allowed = append(m.allowed, pattern)
			}
		case list != "" && g.across != "":
			// In the entry of a server that has no such tool, it would count as a mistake.
			err = errors.Join(err, m.addTo([]string{"permissions", list}, g.across, fmt.Sprintf("  + every server: %s %s, from %s", list, g.across, g.rule)))
		default:
			err = errors.Join(err, m.addTo(under(m.list, server, g.kind), g.pattern, line))
		}
	}
	m.noteWhoAsks(server, guards)
	return errors.Join(err, m.checkIncluded(server, guards))
}

// checkIncluded fails if the app denies all but some of a server's tools, and an earlier run has included one that is no longer among them.
func (m *move) checkIncluded(server string, guards []guard) error {
	allowed := slices.DeleteFunc(slices.Clone(guards), func(g guard) bool { return g.kind != guardInclude })
	for _, pattern := range toolsIn(m.to.at(under(m.list, server, guardInclude)...)) {
		if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(g guard) bool { return match.Match(pattern, g.pattern) }) {
			return fmt.Errorf("%s denies %q of the server %q; remove it from %q in %s first", m.app.title, pattern, server, guardInclude, m.to.path)
		}
	}
	return nil
}

// checkNotLifted fails if a new rule asks about a tool that --allow in toolcrib's entry lets through.
func (m *move) checkNotLifted(server string, g guard, guards []guard) error {
	if !m.again || g.kind != guardAsk || slices.Contains(toolsIn(m.to.at(under(m.list, server, guardAsk)...)), g.pattern) {
		return nil
	}
	words := commandLine(m.from.at(under(m.scope.list, m.entry)...))
	for i := 1; i < len(words); i++ {
		pattern, ok := strings.CutPrefix(words[i], server+"/")
		stillMeant := slices.ContainsFunc(guards, func(other guard) bool { return other.kind == guardAllowFlag && other.pattern == pattern })
		if ok && words[i-1] == guardAllowFlag && !stillMeant && g.overlaps(rule{pattern: pattern}) {
			return fmt.Errorf("the rule %s would be lifted by --allow %s in the arguments of %q; remove that there first", g.rule, words[i], m.entry)
		}
	}
	return nil
}

// noteWhoAsks records whether the app allowed a server as a whole, and says what becomes of its tools if it did not.
func (m *move) noteWhoAsks(server string, guards []guard) {
	whole := slices.IndexFunc(guards, func(g guard) bool { return g.kind == guardAutoApprove && g.pattern == "*" })
	asks := slices.ContainsFunc(guards, func(g guard) bool { return g.kind == guardAsk })
	if !slices.Contains(m.moved, server) && !asks {
		return
	}
	if whole >= 0 && (!asks || !m.app.cannotBeAsked) {
		m.trusted = append(m.trusted, guards[whole].rule)
		return
	}
	if m.app.cannotBeAsked {
		m.plan.notef("%s cannot show toolcrib's questions, so the tools of %s that need approval will be refused. "+
			"Add those that may run to autoApprove in its entry, or leave it where it is with --keep.", m.app.title, server)
	}
	if r, ok := m.decides(portable.CallTool); ok && r.verdict == allow && whole < 0 {
		m.plan.notef("The rule %s allows toolcrib, so the read-only and non-destructive tools of %s will run unasked.", r, server)
	}
}

// carrySharedGuards copies the guards whose names mcpsource understands better than we do: those that may be of the
// app's own tools, and toolcrib's own guards at the top of the app's file.
func (m *move) carrySharedGuards() (err error) {
	add := func(setting string, names []string) {
		for _, name := range names {
			err = errors.Join(err, m.addTo([]string{setting}, name, fmt.Sprintf("  + every server: %s %s", setting, name)))
		}
	}
	add("excludeTools", m.survey.bareExcludes)
	if m.app != anyClient {
		add(guardExclude, toolsIn(m.from.at(guardExclude)))
		add(guardAsk, toolsIn(m.from.at(guardAsk)))
	}
	return err
}

// toolsIn reads a list of tools as mcpsource does, where a switch stands for all of them or none.
func toolsIn(list gjson.Result) []string {
	switch list.String() {
	case "true", "always":
		return []string{"*"}
	case "false", "never":
		return nil
	}
	return texts(list)
}

// addTo adds a pattern to a list in toolcrib's file, and a line to the plan, unless the list has it.
func (m *move) addTo(keys []string, pattern, line string) error {
	patterns := toolsIn(m.to.at(keys...))
	if slices.Contains(patterns, pattern) {
		return nil
	}
	m.carried = append(m.carried, line)
	return m.to.put(plain.JSON(append(patterns, pattern)), keys...)
}
