package discovery

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/words"
)

// A vocabulary holds the subjects of each tool of a catalog that has no source.
type vocabulary []toolSubjects

type toolSubjects struct {
	tool     *catalog.Entry
	subjects []subject
}

// commonest returns the words that are commonest in the names of the visible tools, the commonest first.
// Verbs that APIs share are left out, so the words say what the tools are about.
func (v vocabulary) commonest(visible catalog.Filter) []string {
	var tallies []subjectTally
	places := map[string]int{} // in tallies, by stem
	for _, t := range v {
		if !visible.Allows(t.tool) {
			continue
		}
		for _, subject := range t.subjects {
			place, ok := places[subject.stem]
			if !ok {
				place, places[subject.stem] = len(tallies), len(tallies)
				tallies = append(tallies, subjectTally{word: subject.word})
			}
			tallies[place].count(subject.word)
		}
	}
	slices.SortStableFunc(tallies, func(a, b subjectTally) int { return cmp.Compare(b.tools, a.tools) })
	var commonest []string
	for _, tally := range tallies[:min(len(tallies), maxSubjects)] {
		commonest = append(commonest, tally.word)
	}
	return commonest
}

// A subject is a word that says what a tool is about.
type subject struct{ word, stem string }

// A subjectTally counts the tools that have a subject, and keeps the shortest way in which they write it.
type subjectTally struct {
	word  string
	tools int
}

func (t *subjectTally) count(word string) {
	if t.tools++; len(word) < len(t.word) {
		t.word = word
	}
}

// vocabularyOf finds the distinct subjects in the name of each tool that has no source.
func vocabularyOf(cat *catalog.Catalog) (v vocabulary) {
	var splitter words.Splitter
	var stemmer words.Stemmer
	for tool := range cat.All() {
		if tool.Source() != "" {
			continue
		}
		t := toolSubjects{tool: tool}
		for _, w := range splitter.Split(tool.Name()) {
			if !words.IsSubject(w) {
				continue
			}
			found := subject{word: string(w.Text), stem: stemmer.Stem(string(w.Text))}
			if !slices.ContainsFunc(t.subjects, func(s subject) bool { return s.stem == found.stem }) {
				t.subjects = append(t.subjects, found)
			}
		}
		v = append(v, t)
	}
	return v
}
