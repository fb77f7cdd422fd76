package draft

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// saveEvery bounds both the work that a crash loses and the time that goes on rewriting a large file.
const saveEvery = 2 * time.Second

// A draftedCase is a line of a cases file, with the marks of a draft.
type draftedCase struct {
	Query string   `json:"query"`
	Tools []string `json:"tools"`
	// Model is the model that wrote the query.
	Model string `json:"written_by_model"`
	// Version is that of the topic which it was written for.
	Version string `json:"drafted_from"`
}

// key returns the key of the case's topic.
func (c draftedCase) key() string {
	if len(c.Tools) == 0 {
		return c.Version
	}
	return c.Tools[0]
}

// The drafts of one topic.
type drafts struct {
	version string
	forTool bool
	lines   []string
}

// A casesFile is a file with one case on each line. It is not safe for concurrent use.
type casesFile struct {
	path      string
	others    []string // the lines that are not drafts
	drafts    map[string]drafts
	unsaved   bool
	lastSaved time.Time
}

// openCasesFile reads the file at path, which need not exist.
func openCasesFile(path string) (*casesFile, error) {
	f := &casesFile{path: path, drafts: map[string]drafts{}}
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		var c draftedCase
		if err := json.Unmarshal([]byte(line), &c); err != nil || c.Tools == nil {
			return nil, fmt.Errorf("%s:%d: drafts can only join a file that has one JSON case on each line; name another file", path, i+1)
		}
		if c.Version == "" {
			f.others = append(f.others, line)
			continue
		}
		f.drafts[c.key()] = drafts{c.Version, len(c.Tools) > 0, append(f.drafts[c.key()].lines, line)}
	}
	f.path, err = filepath.EvalSymlinks(path)
	return f, err
}

func (f *casesFile) isUpToDate(t topic) bool { return f.drafts[t.key].version == t.version }

// gone lists the tools that have drafts, but are not in the catalog. Their drafts stay, since a server may
// only be switched off.
func (f *casesFile) gone(cat *catalog.Catalog) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.drafts)), func(key string) bool {
		return !f.drafts[key].forTool || cat.Lookup(key) != nil
	})
}

// replace puts requests in place of a topic's earlier drafts.
func (f *casesFile) replace(t topic, requests []string, model string) {
	tools := []string{}
	if t.tool != nil {
		tools = append(tools, t.tool.ID())
	}
	d := drafts{version: t.version, forTool: t.tool != nil}
	for _, request := range requests {
		d.lines = append(d.lines, plain.JSON(draftedCase{request, tools, model, t.version}))
	}
	f.drafts[t.key], f.unsaved = d, true
}

func (f *casesFile) saveNowAndThen() error {
	if time.Since(f.lastSaved) < saveEvery {
		return nil
	}
	return f.save()
}

// save replaces the file whole. The drafts follow the other lines, in an order that does not depend on timing.
func (f *casesFile) save() error {
	if !f.unsaved {
		return nil
	}
	lines := slices.Clone(f.others)
	for _, key := range slices.Sorted(maps.Keys(f.drafts)) {
		lines = append(lines, f.drafts[key].lines...)
	}
	f.unsaved, f.lastSaved = false, time.Now()
	return atomic.WriteFile(f.path, strings.NewReader(strings.Join(lines, "\n")+"\n"))
}
