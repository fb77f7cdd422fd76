package tune

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/selector"
)

const (
	// minSimilarity is the share of their words that two descriptions must have in common to be reported.
	minSimilarity = 0.8
	// probeBytes is how much of a description is searched for: about as much as a long request.
	probeBytes = 400
	maxLargest = 10
)

// Findings are what [Check] found. Tools are given by ID. It is safe for concurrent reading.
type Findings struct {
	Tools int `json:"tools"`
	// Tokens estimates what sending every definition costs, on each request.
	Tokens int `json:"estimated_tokens"`
	// Duplicates holds pairs that are described in nearly the same words, the most alike first.
	Duplicates []Duplicate `json:"duplicates"`
	// Undescribed holds the tools that have no description.
	Undescribed []string `json:"undescribed"`
	// Unfindable holds the tools that are not among the first five matches for their own description.
	Unfindable []string `json:"unfindable"`
	// Largest holds the ten definitions that cost most.
	Largest []Size `json:"largest"`
}

// A Duplicate is two tools that a model could take for each other. It is a plain value.
type Duplicate struct {
	Tools [2]string `json:"tools"`
	// Similarity is the share of the words in either description that are in both.
	Similarity float64 `json:"similarity"`
}

// A Size is the estimated cost of one tool's definition. It is a plain value.
type Size struct {
	Tool   string `json:"tool"`
	Tokens int    `json:"estimated_tokens"`
}

// Check looks for tools that will be hard to select or dear to send. It makes one search for each tool.
func Check(ctx context.Context, sel *selector.Selector, opts *Options) (*Findings, error) {
	cat := sel.Catalog()
	if err := whole(cat); err != nil {
		return nil, err
	}
	if err := sel.Wait(ctx); err != nil {
		return nil, err
	}
	f := &Findings{Tools: cat.Len(), Duplicates: []Duplicate{}, Undescribed: []string{}, Unfindable: []string{}, Largest: []Size{}}
	var r reader
	stems := make(map[*catalog.Entry]map[string]bool, cat.Len())
	for tool := range cat.All() {
		stems[tool] = r.stems(tool.Definition().Description)
		size := Size{tool.ID(), tokens.Estimate(tool.Definition())}
		f.Tokens += size.Tokens
		f.Largest = append(f.Largest, size)
	}
	slices.SortStableFunc(f.Largest, func(a, b Size) int { return b.Tokens - a.Tokens })
	f.Largest = slices.Clone(f.Largest[:min(len(f.Largest), maxLargest)])

	step, alike := opts.counter(cat.Len()), map[[2]string]float64{}
	for tool := range cat.All() {
		id, description := tool.ID(), strings.TrimSpace(tool.Definition().Description)
		if description == "" {
			f.Undescribed = append(f.Undescribed, id)
			step()
			continue
		}
		found, err := labelled{Case: Case{Query: plain.Cut(description, probeBytes), Origin: plain.Line(id)}}.ask(ctx, sel, top, false)
		if err != nil {
			return nil, err
		}
		if (choice{tool}).index(found.Matches) < 0 {
			f.Unfindable = append(f.Unfindable, id)
		}
		for _, m := range found.Matches {
			both := shared(stems[tool], stems[m.Tool])
			similarity := float64(both) / float64(max(len(stems[tool])+len(stems[m.Tool])-both, 1))
			if other := m.Tool.ID(); other != id && similarity >= minSimilarity {
				alike[[2]string{min(id, other), max(id, other)}] = similarity
			}
		}
		step()
	}
	for pair, similarity := range alike {
		f.Duplicates = append(f.Duplicates, Duplicate{pair, similarity})
	}
	slices.SortFunc(f.Duplicates, func(a, b Duplicate) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), slices.Compare(a.Tools[:], b.Tools[:]))
	})
	return f, nil
}
