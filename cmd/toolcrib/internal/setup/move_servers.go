package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// unsupportedKeys are settings without which a server would not run as it did, and that mcpsource passes over.
var unsupportedKeys = []string{"headersHelper", "http_headers_helper", "authProviderType", "environment_id", "experimental_environment"}

// copyServers writes the entries of the servers that move into toolcrib's file.
func (m *move) copyServers() error {
	if m.app == anyClient && m.again {
		if err := m.copyChangedSettings(); err != nil {
			return err
		}
	}
	var problems []error
	for _, name := range serversIn(m.from, m.scope.list) {
		switch reason := m.reasonToStay(name); {
		case m.again && name == m.entry:
		case reason != "":
			problems = append(problems, m.leave(name, reason))
		case m.again && m.to.at(under(m.list, name)...).Exists():
			problems = append(problems, fmt.Errorf("the server %q is in both %s and %s", name, m.from.path, m.to.path))
		default:
			m.moved = append(m.moved, name)
			problems = append(problems, m.copyServer(name))
		}
	}
	servers, err := m.readBack()
	if err := errors.Join(append(problems, err)...); err != nil {
		return err
	}
	for _, name := range slices.Clone(m.moved) {
		if servers[name].Disabled {
			problems = append(problems, m.leave(name, "it is switched off"))
		} else if servers[name].URL != "" && len(servers[name].Headers) == 0 {
			m.plan.notef("If you signed in to %s, do so again with: toolcrib login %[1]q --mcp %q", name, m.to.path)
		}
	}
	return errors.Join(problems...)
}

// reasonToStay says why a server is not moved, or returns "". The app's own rules go on holding for one that stays.
func (m *move) reasonToStay(name string) string {
	words := commandLine(m.from.at(under(m.scope.list, name)...))
	switch other := m.alsoIn(name); {
	case slices.Contains(m.opts.Keep, name):
		return "--keep names it"
	case len(words) > 1 && words[1] == "serve" && (words[0] == m.opts.Command || strings.HasPrefix(filepath.Base(words[0]), "toolcrib")):
		return "it is toolcrib itself"
	case other != "":
		return "one entry of that name overrides another; see " + other
	}
	for _, list := range m.survey.switches {
		if list.meets(m.scope.origin) && list.switchesOff(name) {
			return fmt.Sprintf("%s in %s switches it off", list.setting, list.path)
		}
	}
	return ""
}

func (m *move) leave(name, reason string) (err error) {
	m.plan.notef("%s stays in %s, because %s.", name, m.from.path, reason)
	if copied := slices.Contains(m.moved, name) || !m.again; copied {
		_, err = m.to.cut(under(m.list, name)...)
	}
	m.moved = slices.DeleteFunc(m.moved, func(other string) bool { return other == name })
	return err
}

// copyServer copies an entry as it is written, so that its comments stay and its variables are not filled in.
func (m *move) copyServer(name string) error {
	keys := under(m.scope.list, name)
	_, text := jsonSyntax{}.cut(m.from.asJSON(), keys)
	for _, key := range unsupportedKeys {
		if m.from.at(under(keys, key)...).Exists() {
			return fmt.Errorf("%s: the server %q has %s, which toolcrib does not support", m.from.path, name, key)
		}
	}
	// These stand for the folder of the file that they are in.
	_, project := ownerOf(m.from.path)
	inString := func(text string) string { return strings.Trim(plain.JSON(text), `"`) }
	text = strings.NewReplacer("${workspaceFolder}", inString(project), "${CLAUDE_PLUGIN_ROOT}", inString(project),
		"${workspaceFolderBasename}", inString(filepath.Base(project))).Replace(text)

	problems := []error{m.to.put(text, under(m.list, name)...)}
	for _, key := range m.app.ownKeys {
		_, err := m.to.cut(under(m.list, name, key)...)
		problems = append(problems, err)
	}
	if m.app == anyClient && project != filepath.Dir(m.from.path) && !strings.Contains(m.to.at(under(m.list, name, "cwd")...).Str, "$") {
		// An editor starts a project's servers in that project.
		if servers, err := mcpsource.ReadConfig(m.from.path); err == nil && servers[name].Dir != "" {
			problems = append(problems, m.to.put(plain.JSON(servers[name].Dir), under(m.list, name, "cwd")...))
		}
	}
	return errors.Join(problems...)
}

// copyChangedSettings brings the guards at the top of a client's file up to date in the copy.
func (m *move) copyChangedSettings() error {
	last := &file{path: m.from.path}
	if steps := m.journal.Steps; len(steps) > 0 {
		if err := last.setText(steps[len(steps)-1].Before); err != nil {
			return err
		}
	}
	for key, value := range m.from.value.ForEach {
		was, copied := last.at(key.Str).Raw, m.to.at(key.Str).Raw
		switch {
		case len(m.list) == 0 || key.Str == m.list[0] || value.Raw == was || value.Raw == copied:
		case copied != was:
			return fmt.Errorf("%q has been changed in both %s and %s; make them the same", key.Str, m.from.path, m.to.path)
		default:
			m.carried = append(m.carried, fmt.Sprintf("  + the new value of %q", key.Str))
			if err := m.to.put(value.Raw, key.Str); err != nil {
				return err
			}
		}
	}
	return nil
}

// check fails if toolcrib could not start a server as it is written in its file.
func (m *move) check() error {
	servers, err := m.readBack()
	problems := []error{err}
	for _, name := range m.moved {
		if err := servers[name].Err; err != nil {
			// The place is in a file that was never written.
			problems = append(problems, fmt.Errorf("%s: the server %q: %s", m.from.path, name, placeOfFlaw().ReplaceAllString(err.Error(), "")))
		}
	}
	return errors.Join(problems...)
}

var placeOfFlaw = lazy.Regexp(`^.*toolcrib-\d+\.json(:\d+)?: `)

// readBack returns the servers that "toolcrib serve" will read in the planned file. The app may have variables that this
// command lacks, so each is set for the time being.
func (m *move) readBack() (map[string]mcpsource.Server, error) {
	for _, name := range variablesIn(m.to.at(m.list...)) {
		if _, set := os.LookupEnv(name); !set && os.Setenv(name, "https://unset.invalid") == nil {
			defer os.Unsetenv(name)
			if !strings.Contains(m.to.text, name+":-") {
				m.plan.notef("%s is not set here. A server that needs it starts only if %s has it.", name, m.app.title)
			}
		}
	}
	if len(serversIn(m.to, m.list)) == 0 {
		return nil, nil
	}
	draft, err := os.CreateTemp("", "toolcrib-*.json")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(m.to.text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return nil, err
	}
	servers, err := mcpsource.ReadConfig(draft.Name())
	if err != nil {
		return nil, fmt.Errorf("%s: %s", m.from.path, placeOfFlaw().ReplaceAllString(err.Error(), ""))
	}
	return servers, nil
}

// reference matches ${NAME}, ${env:NAME}, {env:NAME}, and $NAME in capitals at the start of a word.
var reference = lazy.Regexp(`(?:\$\{|\$?\{env:)(\w+)(?:\}|:-)|[^\w$]\$([A-Z_][A-Z0-9_]*)\b`)

// variablesIn returns the variables of the environment that a list of servers refers to.
func variablesIn(servers gjson.Result) (names []string) {
	for _, groups := range reference().FindAllStringSubmatch(servers.Raw, -1) {
		if name := groups[1] + groups[2]; name != "userHome" && name != "pathSeparator" {
			names = append(names, name)
		}
	}
	for _, server := range servers.ForEach {
		names = slices.Concat(names, texts(at(server, "env_vars")), texts(at(server, "bearer_token_env_var")), texts(at(server, "env_http_headers").Get("@values")))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
