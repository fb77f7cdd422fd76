package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// Subjects returns the words that are commonest in the names of the tools that filter picks, at most limit of them
// and the commonest first. Verbs that APIs share are left out, so the words say what the tools are about.
func (s *Selector) Subjects(filter catalog.Filter, limit int) []string {
	var tallies []subjectTally
	places := map[string]int{} // in tallies, by stem
	for _, l := range s.layers {
		for i, subjects := range l.subjects() {
			if !filter.Allows(l.tools[i]) {
				continue
			}
			for _, subject := range subjects {
				place, ok := places[subject.stem]
				if !ok {
					place, places[subject.stem] = len(tallies), len(tallies)
					tallies = append(tallies, subjectTally{word: subject.word})
				}
				tallies[place].count(subject.word)
			}
		}
	}
	slices.SortStableFunc(tallies, func(a, b subjectTally) int { return cmp.Compare(b.tools, a.tools) })
	var commonest []string
	for _, tally := range tallies[:max(0, min(len(tallies), limit))] {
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

// subjectsOf returns the distinct subjects in each tool's name.
func subjectsOf(tools []*catalog.Entry) [][]subject {
	var splitter words.Splitter
	var stemmer words.Stemmer
	all := make([][]subject, len(tools))
	for i, tool := range tools {
		for _, w := range splitter.Split(tool.Name()) {
			if !words.IsSubject(w) {
				continue
			}
			found := subject{word: string(w.Text), stem: stemmer.Stem(string(w.Text))}
			if !slices.ContainsFunc(all[i], func(s subject) bool { return s.stem == found.stem }) {
				all[i] = append(all[i], found)
			}
		}
	}
	return all
}
