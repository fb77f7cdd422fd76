package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A journal is what undoing the moves of one scope needs. It is kept beside toolcrib's file of servers.
type journal struct {
	dir   string
	Steps []step `json:"steps"`
	// Written is the digest of the servers' file, as long as only setup has written to it.
	Written string `json:"written"`
}

// A step is one move.
type step struct {
	// Before is the app's file as it was, and After the digest of what it became.
	Before  string        `json:"before"`
	After   string        `json:"after"`
	Servers []movedServer `json:"servers"`
	Rule    *addedRule    `json:"rule,omitempty"`
}

// A movedServer is an entry as it was written in the app's file.
type movedServer struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func openJournal(a *app, sc scope) (*journal, error) {
	dir, err := private.Path("setup", a.name+"-"+sc.label+"-"+digest.Of(under(sc.list, sc.path)...)[:8])
	if err != nil {
		return nil, err
	}
	j := &journal{dir: dir}
	data, err := private.Read(j.path())
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, j); err != nil {
		return nil, fmt.Errorf("%s: %w", j.path(), err)
	}
	return j, nil
}

func (j *journal) path() string        { return filepath.Join(j.dir, "undo.json") }
func (j *journal) serversPath() string { return filepath.Join(j.dir, "servers.json") }

// entryIn returns the name of the entry that serves this scope's servers, if the app's file has one.
func (j *journal) entryIn(f *file, list []string) (name string, ok bool) {
	for name, entry := range f.at(list...).ForEach {
		if slices.Contains(commandLine(entry), j.serversPath()) {
			return name.Str, true
		}
	}
	return "", false
}

// edited reports whether the user has changed the servers' file.
func (j *journal) edited() bool {
	text, err := os.ReadFile(j.serversPath())
	return !errors.Is(err, fs.ErrNotExist) && digest.Of(string(text)) != j.Written
}

// write records a step, and writes the servers' file. Unless the step follows earlier ones, it starts afresh.
func (j *journal) write(follows bool, s step, servers []byte) error {
	if !follows {
		if err := j.clear(); err != nil {
			return err
		}
	}
	if j.Steps = append(j.Steps, s); !j.edited() {
		j.Written = digest.Of(string(servers))
	}
	if err := private.Write(j.path(), []byte(plain.JSON(j))); err != nil {
		return err
	}
	return private.Write(j.serversPath(), servers)
}

// keptPath is where a servers' file goes that is no longer used, but has the user's own work in it.
func (j *journal) keptPath() string {
	text, _ := os.ReadFile(j.serversPath()) // It only makes the name unique.
	return j.dir + "-" + digest.Of(string(text))[:8] + ".json"
}

func (j *journal) clear() error {
	if j.edited() {
		if err := os.Rename(j.serversPath(), j.keptPath()); err != nil {
			return err
		}
	}
	j.Steps = nil
	for _, path := range []string{j.serversPath(), j.path()} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(j.dir) // It stays if the user has put other files in it.
	return nil
}

// Undo plans to put back the servers that [Move] has moved. A file that has not changed since becomes what it was,
// byte for byte. In one that has, the changes stay.
func Undo(target string) (*Plan, error) {
	a, s, err := surveyOf(target)
	if err != nil {
		return nil, err
	}
	plan := new(Plan)
	var clearing []func() error
	for _, sc := range s.scopes {
		if !s.moves(sc) {
			continue
		}
		j, err := openJournal(a, sc)
		if err != nil {
			return nil, err
		} else if len(j.Steps) == 0 {
			continue
		}
		plan.changef("%s (%s scope)", sc.path, sc.label)
		if err := j.restore(s.open(sc.path), sc.list, plan); err != nil {
			return nil, err
		}
		// Only the first step adds a rule.
		if rule := j.Steps[0].Rule; rule != nil {
			if err := rule.takeBack(s.open(rule.Path), plan); err != nil {
				return nil, err
			}
		}
		clearing = append(clearing, j.clear)
		if j.edited() {
			plan.notef("Your changes to %s do not go back with the servers. That file will be kept as %s.", j.serversPath(), j.keptPath())
		}
	}
	if len(clearing) == 0 {
		return nil, fmt.Errorf("there is nothing to undo for %s in this folder", target)
	}
	for _, f := range s.files {
		plan.steps = append(plan.steps, f.save)
	}
	plan.steps = append(plan.steps, clearing...)
	return plan, nil
}

// restore takes back the journal's steps in the app's file.
func (j *journal) restore(f *file, list []string, plan *Plan) error {
	if name, ok := j.entryIn(f, list); ok {
		plan.changef("  - %s", name)
	}
	for _, s := range slices.Backward(j.Steps) {
		unchanged := digest.Of(f.text) == s.After
		for _, server := range s.Servers {
			keys := under(list, server.Name)
			if f.at(keys...).Exists() {
				plan.notef("%s has a server %s again, which stays as it is.", f.path, server.Name)
			} else if err := f.put(server.Text, keys...); err != nil {
				return err
			} else {
				plan.changef("  + %s", server.Name)
			}
		}
		if unchanged {
			if err := f.setText(s.Before); err != nil {
				return err
			}
		}
	}
	if name, ok := j.entryIn(f, list); ok {
		_, err := f.cut(under(list, name)...)
		return err
	}
	return nil
}
