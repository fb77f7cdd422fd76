package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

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
	atStart   map[string]drafts // by topic, as the file had them when it was opened
	unsaved   map[string]drafts
	lastSaved time.Time
}

// openCasesFile reads the file at path, which need not exist.
func openCasesFile(path string) (*casesFile, error) {
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := sortLines(text)
	if found.firstNotACase > 0 {
		return nil, fmt.Errorf("%s:%d: drafts can only join a file that has one JSON case on each line; name another file", path, found.firstNotACase)
	}
	return &casesFile{path: path, atStart: found.drafts, unsaved: map[string]drafts{}}, nil
}

// sortedLines are the lines of a cases file, by who wrote them.
type sortedLines struct {
	drafts        map[string]drafts
	others        []string
	firstNotACase int // its line number, or 0
}

func sortLines(text []byte) sortedLines {
	found := sortedLines{drafts: map[string]drafts{}}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		var c draftedCase
		switch err := json.Unmarshal([]byte(line), &c); {
		case err != nil || c.Tools == nil:
			found.others, found.firstNotACase = append(found.others, line), cmp.Or(found.firstNotACase, i+1)
		case c.Version == "":
			found.others = append(found.others, line)
		default:
			found.drafts[c.key()] = drafts{c.Version, len(c.Tools) > 0, append(found.drafts[c.key()].lines, line)}
		}
	}
	return found
}

func (f *casesFile) isUpToDate(t topic) bool { return f.atStart[t.key].version == t.version }

// gone lists the tools that have drafts, but are not in the catalog. Their drafts stay, since a server may
// only be switched off.
func (f *casesFile) gone(cat *catalog.Catalog) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.atStart)), func(key string) bool {
		return !f.atStart[key].forTool || cat.Lookup(key) != nil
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
	f.unsaved[t.key] = d
}

func (f *casesFile) saveNowAndThen() error {
	if time.Since(f.lastSaved) < saveEvery {
		return nil
	}
	return f.save()
}

// save puts the new drafts into the file as it is now, since people may edit it during a run.
// The drafts follow the other lines, in an order that does not depend on timing.
func (f *casesFile) save() error {
	if len(f.unsaved) == 0 {
		return nil
	}
	err := textfile.Update(f.path, 0o600, func(old []byte) ([]byte, error) {
		found := sortLines(old)
		maps.Copy(found.drafts, f.unsaved)
		lines := found.others
		for _, key := range slices.Sorted(maps.Keys(found.drafts)) {
			lines = append(lines, found.drafts[key].lines...)
		}
		return []byte(strings.Join(lines, "\n") + "\n"), nil
	})
	if err == nil {
		f.unsaved, f.lastSaved = map[string]drafts{}, time.Now()
	}
	return err
}
