package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// A survey is what an app's files say of its MCP servers.
type survey struct {
	// here has the folders whose servers are moved, outermost first: the working directory, and those above it in
	// its repository. Of the folders in elsewhere, only what restricts those servers is read.
	here, elsewhere []string
	home            string
	// given is the only file whose servers are moved, if the user has named one.
	given string
	files map[string]*file
	// err is the first failure to read a file. No guard may be missed, so it stops everything.
	err error

	scopes   []scope
	rules    []rule // They are in the order in which the app tries them.
	switches []serverList
	mentions []mention
	// bareExcludes are names of tools to leave out that may be any server's, or the app's own.
	bareExcludes []string
}

// An origin says where a setting is, and where it holds.
type origin struct {
	path string
	// dir is the project's folder, or "" for a setting that holds in every project.
	dir string
}

// A scope is one list of servers.
type scope struct {
	origin
	// label is the app's word for it, such as "user".
	label string
	list  []string
}

// A serverList switches the servers in it off or, if it is exhaustive, all the others.
type serverList struct {
	origin
	setting    string
	names      []string
	exhaustive bool
}

// A mention is a setting that toolcrib has nothing like, such as a hook. It stops a move if it names one of the servers.
type mention struct {
	origin
	what, text string
	// matcher is the regular expression by which a hook picks its tools, and is not in text. It is "*" for a hook that
	// has none, and empty for what is no hook.
	matcher string
}

func newSurvey(dir, given string) (*survey, error) {
	home, err := os.UserHomeDir()
	s := &survey{home: home, given: given, files: map[string]*file{}}
	depth := 1
	for ; !slices.Contains(s.elsewhere, dir); dir = filepath.Dir(dir) {
		s.elsewhere = append(s.elsewhere, dir)
	}
	if i := slices.IndexFunc(s.elsewhere, isRepository); i >= 0 {
		depth += i
	}
	s.here, s.elsewhere = s.elsewhere[:depth:depth], s.elsewhere[depth:]
	slices.Reverse(s.here)
	return s, err
}

func isRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// projects returns every folder whose settings count, after adding those that are the keys of known.
func (s *survey) projects(known gjson.Result) []string {
	for key := range known.ForEach {
		if dir := filepath.Clean(key.Str); filepath.IsAbs(dir) && !slices.Contains(s.here, dir) && !slices.Contains(s.elsewhere, dir) {
			s.elsewhere = append(s.elsewhere, dir)
		}
	}
	return slices.Concat(s.elsewhere, s.here)
}

func (s *survey) open(path ...string) *file {
	name := filepath.Join(path...)
	if s.files[name] == nil {
		f, err := openFile(name)
		s.files[name], s.err = f, cmp.Or(s.err, err)
	}
	return s.files[name]
}

// addScope notes a list of servers. The home folder may also be a project, whose file is then the user's.
func (s *survey) addScope(label string, from origin, list ...string) {
	if !slices.ContainsFunc(s.scopes, func(other scope) bool { return other.path == from.path && slices.Equal(other.list, list) }) {
		s.scopes = append(s.scopes, scope{from, label, list})
	}
}

// addConfigs notes the lists of an app that has one kind of file for the user and for projects. The user's own
// file counts among them wherever it is.
func (s *survey) addConfigs(user, inProject []string, known gjson.Result, list string) {
	for _, path := range user {
		s.addScope("user", origin{path: path}, list)
	}
	for _, dir := range s.projects(known) {
		for _, path := range inProject {
			s.addScope("project", origin{filepath.Join(dir, path), dir}, list)
		}
	}
	if s.given != "" {
		s.addScope("project", origin{s.given, s.here[len(s.here)-1]}, list)
	}
}

// hasServer reports whether any scope has a server of this name.
func (s *survey) hasServer(name string) bool {
	return slices.ContainsFunc(s.scopes, func(sc scope) bool { return s.open(sc.path).at(under(sc.list, name)...).Exists() })
}

// moves reports whether the servers of a scope are to be moved.
func (s *survey) moves(sc scope) bool {
	return sc.label != managed && (sc.dir == "" || slices.Contains(s.here, sc.dir)) && (s.given == "" || s.given == sc.path)
}

// managed labels a scope that an administrator keeps.
const managed = "managed"

// systemFolder returns the folder in which an app looks for an administrator's settings on this system.
func systemFolder(onUnix, onMac, onWindows string) string {
	switch runtime.GOOS {
	case "darwin":
		return onMac
	case "windows":
		return onWindows
	}
	return onUnix
}

// covers reports whether what holds in the folder outer also holds in inner.
func covers(outer, inner string) bool {
	path, err := filepath.Rel(outer, inner)
	return outer == "" || inner != "" && err == nil && filepath.IsLocal(path)
}

// meets reports whether there is a folder in which both hold.
func (o origin) meets(other origin) bool { return covers(o.dir, other.dir) || covers(other.dir, o.dir) }

func (s *survey) addList(from origin, setting string, list gjson.Result, exhaustive bool) {
	if list.IsArray() {
		s.switches = append(s.switches, serverList{from, setting, texts(list), exhaustive})
	}
}

func (l serverList) switchesOff(server string) bool {
	return l.exhaustive != slices.ContainsFunc(l.names, func(name string) bool { return name == "*" || strings.EqualFold(name, server) })
}

var frontMatter = lazy.Regexp(`(?s)\A\s*---.*?\n---`)

// addAgents notes the settings at the top of the Markdown files that define an app's agents.
func (s *survey) addAgents(dir string, folder ...string) {
	for _, path := range filesIn(filepath.Join(folder...), ".md") {
		text, err := textfile.Read(path)
		s.err = cmp.Or(s.err, err)
		s.mentions = append(s.mentions, mention{origin: origin{path, dir}, what: "an agent's own list of tools", text: string(frontMatter().Find(text))})
	}
}

// filesIn returns the files with this ending in a folder and below it, or the path itself if it is such a file.
// It follows links, since that is how one skill or agent is installed for several apps.
func filesIn(folder, ending string) (paths []string) {
	entered := map[string]bool{}
	var visit func(path string)
	visit = func(path string) {
		// Most of these folders do not exist, and the app cannot read one that we cannot.
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			if target, _ := filepath.EvalSymlinks(path); !entered[target] {
				entered[target] = true
				entries, _ := os.ReadDir(path)
				for _, entry := range entries {
					visit(filepath.Join(path, entry.Name()))
				}
			}
		case strings.HasSuffix(path, ending):
			paths = append(paths, path)
		}
	}
	visit(folder)
	return paths
}
