package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// Edits of these two kinds are about no tool.
const synonyms, preload = "synonyms", "preload"

// An edit is one addition to the tuning file.
type edit struct {
	// ID is given by the workbench, and names the edit when it is discarded.
	ID int `json:"id"`
	// List is the file's key for what is added: tags, aliases, examples, needs, synonyms or preload.
	List string `json:"list"`
	// Key is a tool's ID or a pattern, the word that has synonyms, or the ranker that has a threshold.
	Key       string   `json:"key"`
	Texts     []string `json:"texts,omitempty"`
	Threshold float64  `json:"threshold,omitempty"`
}

// listIn returns the list of hints that the edit adds to, or nil if it is of another kind.
func (e edit) listIn(h *catalog.Hints) *[]string {
	return map[string]*[]string{"tags": &h.Tags, "aliases": &h.Aliases, "examples": &h.Examples, "needs": &h.Needs}[e.List]
}

// tidy trims what was typed, and says what is wrong with it.
func (e *edit) tidy(cat *catalog.Catalog) error {
	var texts []string
	for _, text := range e.Texts {
		if text = strings.TrimSpace(text); text != "" {
			texts = append(texts, text)
		}
	}
	e.Key, e.Texts = strings.TrimSpace(e.Key), texts
	switch {
	case e.List == preload && (e.Threshold <= 0 || e.Threshold > 1):
		return fmt.Errorf("a threshold is above 0 and at most 1, and not %v", e.Threshold)
	case e.List == preload && e.Key == "":
		return errors.New("this ranker has no name, so the tuning file can have no threshold for it")
	case e.List == preload:
		return nil
	case e.List != synonyms && e.listIn(new(catalog.Hints)) == nil:
		return fmt.Errorf("a tuning file has no list %q", plain.Cut(e.List, 40))
	case e.Key == "" || len(e.Texts) == 0:
		return fmt.Errorf("give the %s to add, and what they are for", e.List)
	}
	unmatched := tuningOf(*e).Unmatched(cat)
	if len(unmatched) == 0 {
		return nil
	}
	if near := cat.Nearest(unmatched[0], nil); near != nil {
		return fmt.Errorf("no tool matches %q; did you mean %q?", plain.Cut(unmatched[0], 200), near.ID())
	}
	return fmt.Errorf("no tool matches %q", plain.Cut(unmatched[0], 200))
}

// supersedes reports whether e leaves an earlier edit with nothing to do.
func (e edit) supersedes(earlier edit) bool {
	return e.List == earlier.List && e.Key == earlier.Key && (e.List == preload || slices.Equal(e.Texts, earlier.Texts))
}

// tuningOf returns the tuning that has only these edits.
func tuningOf(edits ...edit) catalog.Tuning {
	t := catalog.Tuning{Tools: map[string]catalog.ToolTuning{}, Synonyms: map[string][]string{}, Preload: map[string]float64{}}
	for _, e := range edits {
		switch e.List {
		case preload:
			t.Preload[e.Key] = e.Threshold
		case synonyms:
			t.Synonyms[e.Key] = union(t.Synonyms[e.Key], e.Texts)
		default:
			tool := t.Tools[e.Key]
			list := e.listIn(&tool.Hints)
			*list = union(*list, e.Texts)
			t.Tools[e.Key] = tool
		}
	}
	return t
}

// union keeps the order in which texts were typed.
func union(texts, more []string) []string {
	for _, text := range more {
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// withEdits returns the text of a tuning file with edits added.
func withEdits(text []byte, edits []edit) ([]byte, error) {
	saved, err := catalog.ParseTuning(text)
	if err != nil {
		return nil, err
	}
	// A merge replaces what is under "generated", so that is given to it again.
	t := tuningOf(edits...)
	for key, tool := range saved.Tools {
		t.Tools[key] = catalog.ToolTuning{Hints: t.Tools[key].Hints, Generated: tool.Generated}
	}
	return catalog.MergeTuning(text, t)
}
