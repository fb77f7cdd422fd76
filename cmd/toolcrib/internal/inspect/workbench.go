package inspect

// This file has the calls that change something. Each answers with the new state.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// Requests may be private, so a new cases file is its owner's alone, as a recorded one is.
const casesPerm, tuningPerm = 0o600, 0o644

// A workbench keeps the latest snapshot. It is safe for concurrent use.
type workbench struct {
	Config
	jobs
	// These estimate the definitions that a request has without discovery, and with it at first.
	allTokens, discoveryTokens int

	now      atomic.Pointer[snapshot]
	changing sync.Mutex // is held while the next snapshot is made
	lastID   int
}

func newWorkbench(ctx context.Context, config Config) (_ *workbench, err error) {
	w := &workbench{Config: config, allTokens: tokensOf(slices.Collect(config.Catalog.All()))}
	if w.discoveryTokens, err = answer.DiscoveryTokens(ctx, config.Catalog); err != nil {
		return nil, err
	}
	// A mistyped folder would otherwise show only when there is work to save.
	for _, path := range []string{config.CasesPath, config.TuningPath} {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("%s could not be saved: %w", path, err)
		}
	}
	w.now.Store(new(snapshot))
	_, err = w.reload(ctx, nothing{})
	return w, err
}

// change lets edit work on a copy of the latest snapshot, which replaces that unless it fails.
func (w *workbench) change(ctx context.Context, edit func(next *snapshot) error) (state, error) {
	w.changing.Lock()
	defer w.changing.Unlock()
	next := *w.now.Load()
	if err := edit(&next); err != nil {
		return state{}, err
	}
	next.version++
	w.now.Store(&next)
	return w.state(ctx, nothing{})
}

// reload reads both files again, and keeps the unsaved edits.
func (w *workbench) reload(ctx context.Context, _ nothing) (state, error) {
	return w.change(ctx, func(s *snapshot) (err error) {
		// Each text is read before its meaning, so that a change in between is noticed before it is overwritten.
		if s.tuningFile, err = readFile(w.TuningPath); err != nil {
			return err
		}
		tuning, err := catalog.ReadTuning(w.TuningPath)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		casesFile, err := readFile(w.CasesPath)
		if err != nil {
			return err
		}
		if err := readCases(s, casesFile); err != nil {
			return err
		}
		s.beforeMark, s.gone = nil, tuning.Unmatched(w.Catalog)
		if s.saved, err = w.index(ctx, w.Catalog, tuning); err != nil {
			return err
		}
		return w.setEdits(ctx, s, s.edits)
	})
}

func readCases(s *snapshot, f file) error {
	cases, err := tune.ReadCases(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, tune.ErrNoCases) {
		return err
	}
	s.setCases(f, cases)
	return nil
}

func (w *workbench) index(ctx context.Context, cat *catalog.Catalog, tuning catalog.Tuning) (setup, error) {
	defer w.start("Indexing the tools").finish()
	return newSetup(ctx, cat, tuning, w.Ranker)
}

func (w *workbench) setEdits(ctx context.Context, s *snapshot, edits []edit) (err error) {
	if s.edits, s.draft = edits, s.saved; len(edits) > 0 {
		s.draft, err = w.index(ctx, s.saved.Catalog(), tuningOf(edits...))
	}
	return err
}

// add adds an unsaved edit. A threshold that is the saved one only takes back any other.
func (w *workbench) add(ctx context.Context, e edit) (state, error) {
	return w.change(ctx, func(s *snapshot) error {
		if e.List == preload {
			e.Key = s.saved.RankerName()
		}
		if err := e.tidy(w.Catalog); err != nil {
			return err
		}
		edits := slices.DeleteFunc(slices.Clone(s.edits), e.supersedes)
		if e.List != preload || e.Threshold != s.saved.PreloadThreshold() {
			w.lastID++
			e.ID = w.lastID
			edits = append(edits, e)
		}
		return w.setEdits(ctx, s, edits)
	})
}

// discard drops the unsaved edits that have these IDs.
func (w *workbench) discard(ctx context.Context, in struct{ IDs []int }) (state, error) {
	return w.change(ctx, func(s *snapshot) error {
		return w.setEdits(ctx, s, slices.DeleteFunc(slices.Clone(s.edits), func(e edit) bool { return slices.Contains(in.IDs, e.ID) }))
	})
}

// save writes the edits to the tuning file.
func (w *workbench) save(ctx context.Context, _ nothing) (state, error) {
	return w.change(ctx, func(s *snapshot) error {
		if len(s.edits) == 0 {
			return nil
		}
		text, err := withEdits(s.tuningFile.text, s.edits)
		if err != nil {
			return err
		}
		s.edits, s.saved = nil, s.draft
		s.tuningFile, err = s.tuningFile.replace(text, tuningPerm)
		return err
	})
}

// A label is one change to a request's case, and not the whole case, since the page may not have seen the change before it.
// With only a Query, it takes the case back.
type label struct {
	Query string
	// Right is a tool to add to those that the request needs, and Wrong one to take away.
	Right, Wrong string
	NoTool       bool
}

// toolsAfter returns the tools that a case needs after the change. Nil says that there is no case any more.
func (l label) toolsAfter(tools []string) []string {
	rest := slices.DeleteFunc(slices.Clone(tools), func(id string) bool { return id == l.Wrong })
	switch {
	case l.NoTool:
		return []string{}
	case l.Right != "":
		return union(rest, []string{l.Right})
	case l.Wrong != "" && len(rest) > 0:
		return rest
	}
	return nil
}

// mark saves a request as a case. The case that the page wrote last may be changed, as when a second tool is marked.
func (w *workbench) mark(ctx context.Context, in label) (state, error) {
	return w.change(ctx, func(s *snapshot) (err error) {
		if in.Right != "" && w.Catalog.Lookup(in.Right) == nil {
			return fmt.Errorf("no tool has the ID %q", in.Right)
		}
		before, tools := s.casesFile, in.toolsAfter(nil)
		switch place := s.caseFor(in.Query); {
		case place >= 0 && s.canTakeBack(place):
			before, tools = *s.beforeMark, in.toolsAfter(s.cases[place].Tools)
		case place >= 0:
			return fmt.Errorf("this request is a case already; change it at %s", s.cases[place].Origin)
		case tools == nil:
			return errors.New("this request is not a case")
		}
		text := before.text
		if s.beforeMark = nil; tools != nil {
			s.beforeMark = &before
			if text, err = tune.AppendCase(before.path, text, tune.Case{Query: strings.TrimSpace(in.Query), Tools: tools}); err != nil {
				return err
			}
		}
		written, err := s.casesFile.replace(text, casesPerm)
		if err != nil {
			return err
		}
		return readCases(s, written)
	})
}
