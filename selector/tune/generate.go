package tune

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

const (
	maxExamples = 100
	maxTags     = 5
	maxAliases  = 2
	// A word or phrase stands for a tool if at least minSupport of the tool's requests have it,
	// and they are at least minShare of all the requests that do.
	minSupport = 3
	minShare   = 0.6
)

// A lesson is one request for one tool.
type lesson struct {
	tool, text string
	terms      []term
}

// study turns each part's cases into lessons. Where a case needs several tools, each gets the clause
// that suits it best, so that it does not learn the others' words.
func study(parts [][]labelled, public vocabulary) [][]lesson {
	var r reader
	lessons := make([][]lesson, len(parts))
	for i, part := range parts {
		for _, c := range part {
			for _, tool := range slices.Concat(c.wanted...) {
				text := c.Query
				if clauses := c.clauses(); len(clauses) > 1 {
					text = cmp.Or(closest(&r, clauses, r.stems(tool.Name(), tool.Definition().Description)), text)
				}
				text = public.asExample(text)
				if terms := r.terms(text); len(terms) > 0 {
					lessons[i] = append(lessons[i], lesson{tool.ID(), text, terms})
				}
			}
		}
	}
	return lessons
}

// closest returns the text that has the most of the stems, or "" if none has any.
func closest(r *reader, texts []string, stems map[string]bool) (best string) {
	most := 0
	for _, text := range texts {
		if n := shared(r.stems(text), stems); n > most {
			best, most = text, n
		}
	}
	return best
}

func shared(a, b map[string]bool) (n int) {
	for stem := range a {
		if b[stem] {
			n++
		}
	}
	return n
}

// toolTunings holds search data by tool ID.
type toolTunings = map[string]catalog.ToolTuning

// generate returns the hints that the lessons teach.
func generate(cat *catalog.Catalog, lessons []lesson) toolTunings {
	slices.SortFunc(lessons, func(a, b lesson) int { return cmp.Or(cmp.Compare(a.tool, b.tool), cmp.Compare(a.text, b.text)) })
	lessons = slices.CompactFunc(lessons, func(a, b lesson) bool { return a.tool == b.tool && a.text == b.text })
	byTool := map[string][]lesson{}
	for _, l := range lessons {
		byTool[l.tool] = append(byTool[l.tool], l)
	}
	allWords, allPairs := countPhrases(lessons, 1), countPhrases(lessons, 2)
	var r reader
	tuning := toolTunings{}
	for id, own := range byTool {
		tool := cat.Lookup(id)
		known := r.stems(slices.Concat([]string{tool.ID(), tool.Definition().Description}, tool.Hints().Tags, tool.Hints().Aliases)...)
		tuning[id] = catalog.ToolTuning{Generated: catalog.Hints{
			Tags:     telling(countPhrases(own, 1), allWords, known, maxTags),
			Aliases:  telling(countPhrases(own, 2), allPairs, known, maxAliases),
			Examples: varied(own),
		}}
	}
	return tuning
}

// A phrase is one or two adjacent words, and the number of lessons that have them.
type phrase struct {
	terms       []term
	count, last int
}

func join(terms []term, part func(term) string) string {
	if len(terms) == 1 {
		return part(terms[0])
	}
	return part(terms[0]) + " " + part(terms[1])
}

// countPhrases counts the phrases of n words, by their stems.
func countPhrases(lessons []lesson, n int) map[string]phrase {
	phrases := map[string]phrase{}
	for i, l := range lessons {
		for start := 0; start+n <= len(l.terms); start++ {
			terms := l.terms[start : start+n]
			key := join(terms, func(t term) string { return t.stem })
			if p := phrases[key]; p.count == 0 || p.last != i {
				phrases[key] = phrase{terms, p.count + 1, i}
			}
		}
	}
	return phrases
}

// telling returns the commonest of a tool's phrases that stand for it, and that its own text lacks.
func telling(own, all map[string]phrase, known map[string]bool, limit int) (texts []string) {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(own)), func(key string) bool {
		p := own[key]
		return p.count < minSupport || float64(p.count) < minShare*float64(all[key].count) ||
			!slices.ContainsFunc(p.terms, func(t term) bool { return !known[t.stem] })
	})
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(own[b].count-own[a].count, strings.Compare(a, b)) })
	for _, key := range keys[:min(len(keys), limit)] {
		texts = append(texts, join(own[key].terms, func(t term) string { return t.word }))
	}
	return texts
}

// varied picks examples one by one: each time, the request whose new words most other requests use.
func varied(lessons []lesson) (examples []string) {
	unused := countPhrases(lessons, 1)
	left := slices.Clone(lessons)
	for range min(len(lessons), maxExamples) {
		best, most := 0, 0
		for i, l := range left {
			gain := 0
			for _, t := range l.terms {
				gain += unused[t.stem].count
			}
			if gain > most {
				best, most = i, gain
			}
		}
		examples = append(examples, left[best].text)
		for _, t := range left[best].terms {
			delete(unused, t.stem)
		}
		left = slices.Delete(left, best, best+1)
	}
	slices.Sort(examples)
	return examples
}
