package selector

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/words"
)

// search is the working memory of one call to Select.
type search struct {
	*Selector
	query      Query
	request    Request
	assessment Assessment

	tagged []int // the visible documents that have a known tag; empty if no tag narrows the search
	named  []int // the visible documents that the text names
	group  []int // the visible documents of the group that the text names
	// collected says of each name that has been collected whether any of its documents is visible. Its key is the first.
	collected map[*int]bool
	key       []byte
	cells     []float32 // behind request.Scores

	inUse      []int        // the sources in use, the latest first
	lastCalled int          // the document of the last tool that was called, if any source is in use
	rows       [][]float32  // the ranker's scores, weighed by the context
	weighed    []float32    // behind rows, if they differ from the ranker's
	intent     words.Intent // that of the whole text
	picks      []pick
	taken      []int // the documents that the budget has been spent on

	splitter   words.Splitter
	tournament tournament
	hits       []hit
	docs       []int       // the candidates' documents
	candidates []candidate // in the order of docs
	fits       []float32   // behind each candidate's fits
	ranked     []*candidate
	needs      []need   // one for each text of the request
	sources    []source // those of the candidates
	marks      []int32  // a number for each document, for a step to use as it likes and then set back to zero
}

func newSearch() any { return &search{collected: map[*int]bool{}} }

func (s *search) run(ctx context.Context) (Result, error) {
	result, found, err := s.find(ctx, s.query.Text)
	if err != nil {
		return Result{}, err
	}
	return s.complete(result, found, false), nil
}

// find returns the matches for a text, and a result that has everything but its tools.
// The matches are valid until the next call.
func (s *search) find(ctx context.Context, own string) (Result, findings, error) {
	own = strings.TrimSpace(own)
	invented := s.applyTags()
	s.picks, s.rows = s.picks[:0], s.rows[:0]
	onlyNames := s.findNames(own)
	s.named = sortedSet(s.named)

	var result Result
	if s.findGroup(own) {
		if result = s.listGroup(s.group); len(s.picks) > 0 {
			return result, findings{picks: s.picks}, nil
		}
		// A group's name alone gives no ground to prefer five of its tools to the rest, but invented tags do.
		if onlyNames = own != "" && invented == ""; !onlyNames {
			s.tagged, own = append(s.tagged[:0], s.group...), ""
		}
	}
	text := own
	if invented != "" { // they join the last clause
		text = strings.TrimSpace(own + " " + invented)
	}
	if text == "" || s.size == 0 {
		return result, findings{}, nil
	}
	if err := s.score(ctx, text); err != nil {
		return Result{}, findings{}, err
	}
	s.pickMatches(onlyNames)
	result.Outside, result.Degraded = s.outside(), s.assessment.Degraded
	if onlyNames {
		s.rows = s.rows[:0] // Names ask for nothing further.
	}
	return result, findings{text: text, picks: s.picks}, nil
}

// applyTags collects the tools that have a known tag, and returns the other tags as search words.
func (s *search) applyTags() (invented string) {
	s.empty(&s.tagged)
	var unknown []string
	for _, tag := range sortedTags(s.query.Tags) {
		if !s.collect(&s.tagged, groupNames, tag) {
			unknown = append(unknown, tag)
		}
	}
	s.tagged = sortedSet(s.tagged)
	return strings.TrimSpace(capitalize(strings.Join(unknown, " ")))
}

// capitalize writes words as proper nouns, which help a tool that has them and do not count against one that
// lacks them. An invented tag should never spoil a good match.
func capitalize(text string) string {
	starting := true
	return strings.Map(func(r rune) rune {
		if starting {
			r = unicode.ToUpper(r)
		}
		starting = !unicode.IsLetter(r)
		return r
	}, text)
}

// sortedTags keeps the order of tags, and their repeats, from changing a result.
func sortedTags(tags []string) []string {
	if len(tags) < 2 {
		return tags
	}
	return slices.Compact(slices.Sorted(slices.Values(tags)))
}

// findGroup collects the group that the query asks for, if it asks for one.
func (s *search) findGroup(text string) bool {
	if s.empty(&s.group); text == "" {
		s.group = append(s.group, s.tagged...)
	} else if s.collect(&s.group, groupNames, text) {
		s.group = slices.DeleteFunc(s.group, func(doc int) bool { return !s.inTags(doc) })
	}
	return len(s.group) > 0
}

// listGroup lists a group, and binds it if it fits beside the tools that were named.
func (s *search) listGroup(group []int) Result {
	skipped := min(max(s.query.GroupPage-1, 0), len(group)) * MaxGroup
	result := Result{GroupSize: len(group)}
	for _, doc := range group[min(skipped, len(group)):min(skipped+MaxGroup, len(group))] {
		result.Group = append(result.Group, s.tool(doc))
	}
	docs, slots := slices.Clone(s.named), 0
	for _, doc := range group {
		if !inSet(s.named, doc) {
			docs = append(docs, doc)
		}
	}
	tokens := 0
	for _, doc := range docs {
		if s.free(doc) {
			continue
		}
		slots, tokens = slots+1, tokens+s.cost(doc)
		if slots > s.query.Limit || slots > 1 && tokens > s.query.MaxTokens {
			return result
		}
	}
	for _, doc := range docs {
		match := Match{Tool: s.tool(doc), Score: 1, Bound: true, Confidence: 1, Confident: true}
		if s.query.Explain {
			match.Why = []Reason{{Field: "group", Score: 1}}
		}
		s.picks = append(s.picks, pick{Match: match, doc: doc, named: true, share: 1})
	}
	return result
}

// score has the ranker score the text and each of its clauses.
func (s *search) score(ctx context.Context, text string) error {
	req := &s.request
	req.forgetReading()
	req.Texts = words.AppendClauses(append(req.Texts[:0], text), text)
	if len(req.Texts) <= 2 {
		req.Texts = req.Texts[:1]
	}
	s.cells = zeroed(s.cells, len(req.Texts)*s.size)
	req.Scores = slices.AppendSeq(req.Scores[:0], slices.Chunk(s.cells, s.size))
	var err error
	if s.assessment, err = s.index.Score(ctx, req); err != nil {
		return fmt.Errorf("selector: scoring: %w", err)
	}
	s.weighScores()
	return nil
}

func (s *search) visible(doc int) bool { return s.query.Visible == nil || s.query.Visible(s.tool(doc)) }
func (s *search) free(doc int) bool    { return s.query.Free != nil && s.query.Free(s.tool(doc)) }
func (s *search) inTags(doc int) bool  { return len(s.tagged) == 0 || inSet(s.tagged, doc) }

// eligible reports whether a document may be a match without having been named.
func (s *search) eligible(doc int) bool {
	if len(s.tagged) > 0 {
		return inSet(s.tagged, doc)
	}
	return s.visible(doc)
}

// zeroed returns n zeros, in the memory of buf if they fit.
func zeroed[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, n)
	}
	clear(buf[:n])
	return buf[:n]
}
