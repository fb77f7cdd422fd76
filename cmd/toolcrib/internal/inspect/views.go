package inspect

// This file has the calls that change nothing. They all show the catalog as it would be with the unsaved edits.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

const (
	// shownMatches is how far down Try looks, so that a tool which just missed can be marked.
	shownMatches = 10
	// summaryBytes is how much of a description is sent for each tool in the list of all.
	summaryBytes = 200
	// curveSteps is how many thresholds the curve has, the last of which is 1.
	curveSteps = 20
)

type state struct {
	Version    int    `json:"version"`
	Ranker     string `json:"ranker"`
	CasesFile  string `json:"cases_file"`
	TuningFile string `json:"tuning_file"`
	Cases      int    `json:"cases"`
	Edits      []edit `json:"edits"`
	// Changed has the files that someone else has changed since the page read them.
	Changed []string `json:"changed"`
	Gone    []string `json:"gone"`
}

func (w *workbench) state(context.Context, nothing) (state, error) {
	s, changed := w.now.Load(), []string{}
	for _, f := range []file{s.casesFile, s.tuningFile} {
		if f.changed() {
			changed = append(changed, f.path)
		}
	}
	return state{s.version, s.saved.RankerName(), w.CasesPath, w.TuningPath, len(s.cases), answer.OrEmpty(s.edits), changed, answer.OrEmpty(s.gone)}, nil
}

// A question names a request, a tool or both.
type question struct{ Query, Tool string }

// A trial is what one request gets.
type trial struct {
	// Search is what request_tools would answer, and Further the matches that come after its own.
	Search  answer.Search  `json:"search"`
	Further []answer.Match `json:"further"`
	// Preload is what the request would get as a user's message.
	Preload answer.Search `json:"preload"`
	Tokens  costs         `json:"tokens"`
	// Case is the request's, if it has one. Changeable says that the page may still change it.
	Case       *answer.Case `json:"case"`
	Changeable bool         `json:"changeable"`
}

// costs estimate the tokens of the definitions in a request. The last two include that of request_tools.
type costs struct {
	All       int `json:"all"`
	Searched  int `json:"searched"`
	Preloaded int `json:"preloaded"`
}

func tokensOf(tools []*catalog.Entry) (sum int) {
	for _, tool := range tools {
		sum += tokens.Estimate(tool.Definition())
	}
	return sum
}

func (w *workbench) try(ctx context.Context, q question) (*trial, error) {
	s := w.now.Load()
	found, err := s.draft.Select(ctx, selector.Query{Text: q.Query, Explain: true})
	if err := cmp.Or(err, found.Degraded); err != nil {
		return nil, err
	}
	deeper, err := s.draft.Select(ctx, selector.Query{Text: q.Query, Explain: true, Limit: shownMatches})
	if err := cmp.Or(err, deeper.Degraded); err != nil {
		return nil, err
	}
	unasked, err := s.draft.Preload(ctx, selector.Query{Text: q.Query})
	if err := cmp.Or(err, unasked.Degraded); err != nil {
		return nil, err
	}
	t := &trial{
		Search: answer.SearchOf(found), Further: []answer.Match{},
		Tokens: costs{w.allTokens, w.discoveryTokens + tokensOf(found.Tools()), w.discoveryTokens + tokensOf(unasked.Tools())},
	}
	for _, m := range answer.SearchOf(deeper).Matches {
		if !slices.ContainsFunc(t.Search.Matches, func(shown answer.Match) bool { return shown.Tool == m.Tool }) {
			m.Bound = false // Only a larger limit than that of request_tools would bind it.
			t.Further = append(t.Further, m)
		}
	}
	if place := s.caseFor(q.Query); place >= 0 {
		t.Case, t.Changeable = &answer.Case{Origin: s.cases[place].Origin, Case: s.cases[place]}, s.canTakeBack(place)
	}
	t.Preload, err = answer.PreloadOf(ctx, s.draft.Selector, q.Query, unasked)
	return t, err
}

func (w *workbench) want(ctx context.Context, q question) (*answer.Want, error) {
	defer w.start("Looking for what would help").finish()
	return answer.Explain(ctx, w.now.Load().draft.Selector, w.Ranker, q.Query, q.Tool)
}

// A judgement is how the cases fare with the unsaved edits, and what those win and lose against the saved file.
type judgement struct {
	Draft   answer.Evaluation `json:"draft"`
	Saved   answer.Figures    `json:"saved"`
	Recall  answer.Difference `json:"recall"`
	Rank    answer.Difference `json:"rank"`
	Preload answer.Difference `json:"preload"`
	Curve   []point           `json:"curve"`
}

type point struct {
	Threshold float64 `json:"threshold"`
	tune.PreloadMetrics
}

func (w *workbench) judge(ctx context.Context, _ nothing) (*judgement, error) {
	s := w.now.Load()
	saved, err := w.evaluate(ctx, s.saved, s.cases)
	draft := saved
	if err == nil && len(s.edits) > 0 {
		draft, err = w.evaluate(ctx, s.draft, s.cases)
	}
	if err != nil {
		return nil, err
	}
	change, err := tune.Compare(saved, draft)
	j := &judgement{
		Draft: answer.EvaluationOf(draft, s.draft.took, nil), Saved: answer.FiguresOf(saved, s.saved.took),
		Recall: answer.DifferenceOf(change.Recall), Rank: answer.DifferenceOf(change.Rank), Preload: answer.DifferenceOf(change.Preload),
	}
	for step := 1.0; step <= curveSteps; step++ {
		j.Curve = append(j.Curve, point{step / curveSteps, draft.PreloadAt(step / curveSteps)})
	}
	return j, err
}

func (w *workbench) evaluate(ctx context.Context, s setup, cases []tune.Case) (*tune.Report, error) {
	return s.report.get(func() (*tune.Report, error) {
		job := w.start("Trying the cases")
		defer job.finish()
		return tune.Evaluate(ctx, s.Selector, cases, &tune.Options{Progress: job.update})
	})
}

func (w *workbench) check(ctx context.Context, _ nothing) (*answer.Findings, error) {
	s := w.now.Load().draft
	return s.findings.get(func() (*answer.Findings, error) {
		job := w.start("Checking the tools")
		defer job.finish()
		return answer.Check(ctx, s.Selector, job.update)
	})
}

type summary struct {
	ID          string `json:"id"`
	Source      string `json:"source"`
	Description string `json:"description"`
	Tokens      int    `json:"tokens"`
}

func (w *workbench) tools(context.Context, nothing) (all []summary, _ error) {
	for tool := range w.Catalog.All() {
		d := tool.Definition()
		all = append(all, summary{tool.ID(), tool.Source(), plain.Short(d.Description, summaryBytes), tokens.Estimate(d)})
	}
	return all, nil
}

// details are one tool's definition, as a model is told it, and its search data.
type details struct {
	Name          string        `json:"name"`
	Description   string        `json:"description"`
	Schema        string        `json:"schema"`
	ReadOnly      bool          `json:"read_only"`
	NeedsApproval bool          `json:"needs_approval"`
	Written       catalog.Hints `json:"written"`
	Generated     catalog.Hints `json:"generated"`
}

func (w *workbench) tool(_ context.Context, q question) (*details, error) {
	tool := w.now.Load().draft.Catalog().Lookup(q.Tool)
	if tool == nil {
		return nil, fmt.Errorf("no tool has the ID %q", q.Tool)
	}
	// The schema goes as text, since JavaScript would round its numbers and reorder its keys.
	var schema bytes.Buffer
	d := tool.Definition()
	err := json.Indent(&schema, []byte(plain.VisibleJSON(d.Schema)), "", "  ")
	return &details{d.Name, d.Description, schema.String(), tool.ReadOnly(), tool.NeedsApproval(), tool.Hints(), tool.Generated()}, err
}
