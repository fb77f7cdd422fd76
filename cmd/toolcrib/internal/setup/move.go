package setup

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A move puts the servers of one scope behind toolcrib.
type move struct {
	app    *app
	survey *survey
	scope  scope
	opts   Options
	plan   *Plan

	// from is the app's file, and to is toolcrib's, where the servers are under the keys in list.
	from, to *file
	list     []string
	journal  *journal
	// entry is the name of toolcrib's entry in the app's file, and again says that it is there already.
	entry string
	again bool

	moved []string
	// allowed are the values of --allow, and carried has a line for each new guard.
	allowed, carried []string
	// trusted has, for each server that the app allowed as a whole, the rule that did.
	trusted []rule
}

// serversIn returns the names of the servers in a list, in the file's order.
func serversIn(f *file, list []string) (names []string) {
	for name, entry := range f.at(list...).ForEach {
		if entry.IsObject() && name.Type == gjson.String && (len(list) > 0 || at(entry, "command").Exists() || at(entry, "url").Exists()) {
			names = append(names, name.Str)
		}
	}
	return names
}

// commandLine returns the program of a server's entry, followed by its arguments.
func commandLine(entry gjson.Result) []string {
	return slices.Concat(texts(at(entry, "command")), texts(at(entry, "args")))
}

func under(list []string, keys ...string) []string { return slices.Concat(list, keys) }

func (m *move) run() error {
	if err := m.open(); err != nil {
		return err
	}
	if err := m.copyServers(); err != nil {
		return err
	}
	servers := serversIn(m.to, m.list)
	if len(servers) == 0 {
		return nil
	}
	problems := []error{m.checkEntryCanRun(), m.carrySharedGuards()}
	for _, name := range servers {
		problems = append(problems, m.carryRules(name))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if err := m.check(); err != nil || m.again && len(m.moved)+len(m.carried) == 0 {
		return err
	}
	return m.finish()
}

// open finds toolcrib's file and entry, or chooses their names.
func (m *move) open() (err error) {
	if m.journal, err = openJournal(m.app, m.scope); err != nil {
		return err
	}
	m.to, m.list = &file{path: m.journal.serversPath()}, []string{"mcpServers"}
	if m.app == anyClient {
		m.list = m.scope.list
	}
	if m.entry, m.again = m.journal.entryIn(m.from, m.scope.list); m.again {
		m.to, err = openFile(m.to.path)
		return err
	}
	// A fresh start replaces the journal, which may hold the only copy of a server's entry.
	for _, earlier := range m.journal.Steps {
		for _, server := range earlier.Servers {
			if !m.from.at(under(m.scope.list, server.Name)...).Exists() {
				return fmt.Errorf("%s no longer has the entry for %s, where the server %q went; run this with --undo first", m.from.path, m.to.path, server.Name)
			}
		}
	}
	// An entry hides any other of its name in a wider scope.
	m.entry = "toolcrib"
	for n := 1; m.alsoIn(m.entry) != "" || m.from.at(under(m.scope.list, m.entry)...).Exists(); n++ {
		m.entry = "toolcrib-" + m.scope.label + strings.Repeat("-2", n-1)
	}
	if m.app == anyClient {
		return m.to.setText(m.from.text)
	}
	return m.to.setText("{\n\"mcpServers\": {\n}\n}\n")
}

// alsoIn returns the file of another scope in which an entry has this name too, or "".
func (m *move) alsoIn(name string) string {
	for _, other := range m.survey.scopes {
		same := other.path == m.scope.path && slices.Equal(other.list, m.scope.list)
		if !same && other.meets(m.scope.origin) && m.survey.open(other.path).at(under(other.list, name)...).Exists() {
			return other.path
		}
	}
	return ""
}

// finish edits the app's file, and adds everything to the plan.
func (m *move) finish() error {
	step := step{Before: m.from.text}
	m.plan.changef("%s (%s scope)", m.from.path, m.scope.label)
	if m.again {
		m.noteWhatEntryLacks()
	} else if err := m.addEntry(); err != nil {
		return err
	}
	for _, name := range m.moved {
		text, err := m.from.cut(under(m.scope.list, name)...)
		if err != nil {
			return err
		}
		step.Servers = append(step.Servers, movedServer{name, text})
		m.plan.changef("  - %s", name)
	}
	step.After = digest.Of(m.from.text)
	m.plan.changef("%s", m.to.path)
	if len(m.moved) > 0 {
		m.plan.changef("  + %s", strings.Join(m.moved, ", "))
	}
	m.plan.Changes = append(m.plan.Changes, m.carried...)

	text, err := hujson.Format([]byte(m.to.text + "\n"))
	if err != nil {
		return err
	}
	if step.Rule, err = m.allowEntry(); step.Rule == nil {
		m.plan.notef("%s", strings.ReplaceAll(m.app.advice, "ENTRY", m.entry))
	}
	m.plan.steps = append(m.plan.steps, func() error { return m.journal.write(m.again, step, text) })
	m.plan.notef("A server gets only a few variables of the environment, such as PATH and HOME, besides those that its entry names.")
	m.plan.notef("Rules that you give %s from now on do not reach these servers until you run this again.", m.app.title)
	if m.scope.label == "project" {
		m.plan.notef("The entry in %s has paths of this machine, so do not commit it.", m.from.path)
	}
	return err
}

// noteWhatEntryLacks is for a second run, which leaves toolcrib's entry alone because the user may have edited it.
func (m *move) noteWhatEntryLacks() {
	written := m.from.at(under(m.scope.list, m.entry)...).Raw
	for _, pattern := range m.allowed {
		if !strings.Contains(written, plain.JSON(pattern)) {
			m.plan.notef("To let %q run without approval, add it after --allow to the arguments of %q.", pattern, m.entry)
		}
	}
	for _, name := range variablesIn(m.to.at(m.list...)) {
		needed := m.app.entry(launch{variables: []string{name}})
		if len(needed.Env)+len(needed.EnvVars) > 0 && !strings.Contains(written, plain.JSON(name)) {
			m.plan.notef("%s will not pass %s on until you add it to the variables of %q.", m.app.title, name, m.entry)
		}
	}
}

func (m *move) addEntry() error {
	l := launch{command: m.opts.Command, args: []string{"serve", "--mcp", m.to.path}, variables: variablesIn(m.to.at(m.list...))}
	l.trusted = len(m.trusted) == len(m.moved)
	l.required = slices.ContainsFunc(m.moved, func(name string) bool { return m.to.at(under(m.list, name, "required")...).Bool() })
	for _, pattern := range m.allowed {
		l.args = append(l.args, "--allow", pattern)
	}
	if os.Getenv("XDG_CONFIG_HOME") != "" {
		l.variables = append(l.variables, "XDG_CONFIG_HOME") // The tokens of toolcrib login are kept there.
	}
	keys, entry := under(m.scope.list, m.entry), plain.JSON(m.app.entry(l))
	m.plan.changef("  + %s: %s", m.entry, entry)
	if m.from.isTOML() {
		entry = tomlTable(keys, gjson.Parse(entry))
	}
	return m.from.put(entry, keys...)
}
