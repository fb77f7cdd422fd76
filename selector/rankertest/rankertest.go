// Package rankertest checks that a [selector.Ranker] keeps its contract, in the manner of testing/slogtest.
// Call [Run] from a test.
package rankertest

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// Run checks ranker, with one subtest for each rule. The requests share plain words with the tools that they
// should find, so the rules hold for any sensible way of scoring. Run it with the race detector.
func Run(t *testing.T, ranker selector.Ranker) {
	for _, rule := range []struct {
		name  string
		check func(fixture)
	}{
		{"the tool that a request describes comes first", describedToolComesFirst},
		{"tags, aliases and examples are searched", hintsAreSearched},
		{"each of several needs gets a tool", eachNeedGetsATool},
		{"hidden tools take no slot", hiddenToolsTakeNoSlot},
		{"text is never query syntax", textIsNeverSyntax},
		{"scores are finite and their reasons add up", reasonsAddUp},
		{"an empty catalog matches nothing", emptyCatalogMatchesNothing},
		{"a second index gives the same results", secondIndexAgrees},
		{"concurrent searches give the same results", concurrentSearchesAgree},
		{"a tenant's tools score on the shared scale", tenantsShareTheScale},
		{"a tenant's tools stay out of the shared index", tenantsStayApart},
		{"indexing stops when cancelled", indexingCanBeCancelled},
	} {
		t.Run(rule.name, func(t *testing.T) { rule.check(fixture{t, ranker}) })
	}
}

// sample is a tool, and a request that should find it.
type sample struct{ source, name, description, request string }

func samples() []sample {
	return []sample{
		{"mail", "send_message", "Send an email message to a recipient.", "send an email message"},
		{"mail", "list_folders", "List the folders of a mailbox.", "list mailbox folders"},
		{"calendar", "create_event", "Create a calendar event with guests.", "create a calendar event"},
		{"calendar", "cancelMeeting", "Cancel a meeting and tell its guests.", "cancel the meeting"},
		{"weather", "get_forecast", "Get the weather forecast for a city.", "weather forecast for a city"},
		{"files", "compress_archive", "Compress files into a zip archive.", "compress a zip archive"},
		{"money", "convert_currency", "Convert an amount between two currencies.", "convert currency amount"},
		{"database", "run_query", "Run a SQL query on a database.", "run a SQL query"},
	}
}

func (s sample) tool() catalog.Tool {
	return catalog.Tool{
		Name: s.name, Description: s.description,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) { return catalog.Result{}, nil },
	}
}

type fixture struct {
	*testing.T
	ranker selector.Ranker
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) catalog(of []sample, more ...catalog.Tool) *catalog.Catalog {
	f.Helper()
	builder := catalog.NewBuilder()
	for _, s := range of {
		builder.Add(s.source, s.tool())
	}
	for _, tool := range more {
		builder.Add("more", tool)
	}
	cat, err := builder.Build()
	f.must(err)
	return cat
}

func (f fixture) index(of []sample, more ...catalog.Tool) *selector.Selector {
	f.Helper()
	s, err := selector.New(f.Context(), f.catalog(of, more...), &selector.Options{Ranker: f.ranker})
	f.must(err)
	f.must(s.Wait(f.Context()))
	return s
}

func (f fixture) with(s *selector.Selector, own ...sample) *selector.Selector {
	f.Helper()
	both, err := s.With(f.Context(), f.catalog(own))
	f.must(err)
	f.must(both.Wait(f.Context()))
	return both
}

// matches may be called from any goroutine.
func (f fixture) matches(s *selector.Selector, q selector.Query) []selector.Match {
	f.Helper()
	result, err := s.Select(f.Context(), q)
	if err != nil || result.Degraded != nil {
		f.Errorf("Select(%q): error %v, degraded %v", q.Text, err, result.Degraded)
	}
	return result.Matches
}

func (f fixture) wantFirst(s *selector.Selector, request, name string) {
	f.Helper()
	if got := f.matches(s, selector.Query{Text: request}); len(got) == 0 || got[0].Tool.Name() != name || !got[0].Bound {
		f.Errorf("%q found %s; want %s first, and bound", request, describe(got), name)
	}
}

// describe rounds the scores, since a model's vectors may vary in their last digits.
func describe(matches []selector.Match) string {
	parts := make([]string, len(matches))
	for i, m := range matches {
		parts[i] = fmt.Sprintf("%s %.1f bound=%t", m.Tool.Name(), m.Score, m.Bound)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func scoreOf(matches []selector.Match, name string) float64 {
	if i := slices.IndexFunc(matches, func(m selector.Match) bool { return m.Tool.Name() == name }); i >= 0 {
		return matches[i].Score
	}
	return 0
}

func describedToolComesFirst(f fixture) {
	s := f.index(samples())
	for _, want := range samples() {
		f.wantFirst(s, want.request, want.name)
	}
}

func hintsAreSearched(f fixture) {
	tagged, aliased, shown := sample{name: "alpha"}.tool(), sample{name: "beta"}.tool(), sample{name: "gamma"}.tool()
	tagged.Tags, aliased.Aliases = []string{"telescope", "astronomy"}, []string{"bake bread"}
	shown.Examples = []string{"tune my guitar strings"}
	s := f.index(samples(), tagged, aliased, shown)
	f.wantFirst(s, "astronomy telescope", "alpha")
	f.wantFirst(s, "bake some bread", "beta")
	f.wantFirst(s, "tune guitar strings", "gamma")
}

func eachNeedGetsATool(f fixture) {
	got := f.matches(f.index(samples()), selector.Query{Text: "create a calendar event with guests; run a SQL query", Limit: 2})
	if len(got) != 2 || scoreOf(got, "create_event") == 0 || scoreOf(got, "run_query") == 0 || !got[0].Bound || !got[1].Bound {
		f.Errorf("found %s; want create_event and run_query, both bound", describe(got))
	}
}

func hiddenToolsTakeNoSlot(f fixture) {
	visible := func(e *catalog.Entry) bool { return e.Name() != "create_event" }
	got := f.matches(f.index(samples()), selector.Query{Text: "calendar event guests", Limit: 1, Visible: visible})
	if len(got) != 1 || got[0].Tool.Name() != "cancelMeeting" {
		f.Errorf("found %s; want cancelMeeting, the best of the visible tools", describe(got))
	}
}

func textIsNeverSyntax(f fixture) {
	s := f.index(samples())
	for _, request := range []string{
		"-weather -forecast", `"weather forecast`, "weather AND NOT forecast", "+(weather forecast~^*", "/weather/ forecast:[\\",
		"weather\x00 \xff forecast",
	} {
		f.wantFirst(s, request, "get_forecast")
	}
	for _, request := range []string{"", " ", "*", ";;", "?"} {
		for _, m := range f.matches(s, selector.Query{Text: request}) {
			if m.Confident {
				f.Errorf("%q is confident of %s", request, m.Tool.Name())
			}
		}
	}
}

func reasonsAddUp(f fixture) {
	s := f.index(samples())
	for _, request := range []string{"email the guests", "list folders and compress files", "run_query"} {
		for _, m := range f.matches(s, selector.Query{Text: request, Explain: true}) {
			sum := 0.0
			for _, r := range m.Why {
				sum += r.Score
			}
			if !(m.Score > 0 && math.Abs(sum-m.Score) < 1e-4) {
				f.Errorf("%q: %s scores %v, for the reasons %v", request, m.Tool.Name(), m.Score, m.Why)
			}
		}
	}
}

func emptyCatalogMatchesNothing(f fixture) {
	empty := f.index(nil)
	if got := f.matches(empty, selector.Query{Text: "send an email"}); len(got) > 0 {
		f.Errorf("found %s", describe(got))
	}
	f.wantFirst(f.with(empty, samples()...), "send an email", "send_message")
}

func (f fixture) wantSame(a, b *selector.Selector) {
	f.Helper()
	for _, s := range samples() {
		q := selector.Query{Text: s.request}
		if first, second := describe(f.matches(a, q)), describe(f.matches(b, q)); first != second {
			f.Errorf("%q found %s and then %s", s.request, first, second)
		}
	}
}

func secondIndexAgrees(f fixture) {
	reversed := samples()
	slices.Reverse(reversed)
	f.wantSame(f.index(samples()), f.index(reversed))
}

func concurrentSearchesAgree(f fixture) {
	a, b := f.index(samples()), f.index(samples())
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { f.wantSame(a, b) })
	}
	group.Wait()
}

func tenantsShareTheScale(f fixture) {
	twin := samples()[0]
	twin.source, twin.name = "mails", "sendMessage"
	s := f.with(f.with(f.index(samples()), twin), sample{"garden", "water_plants", "Water the plants.", ""})
	got := f.matches(s, selector.Query{Text: "email a recipient"})
	if ratio := scoreOf(got, twin.name) / scoreOf(got, "send_message"); !(0.8 < ratio && ratio < 1.25) {
		f.Errorf("found %s; want like scores for a shared tool and a tenant's twin of it", describe(got))
	}
	f.wantFirst(s, "water plants", "water_plants")
	f.wantFirst(s, "weather forecast", "get_forecast")
}

func tenantsStayApart(f fixture) {
	shared := f.index(samples())
	first := f.with(shared, sample{"garden", "water_plants", "Water the plants.", ""})
	second := f.with(shared, sample{"garage", "wash_car", "Wash a car with water.", ""})
	f.wantFirst(first, "water plants", "water_plants")
	f.wantFirst(second, "wash car", "wash_car")
	f.wantSame(shared, f.index(samples()))
}

func indexingCanBeCancelled(f fixture) {
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	if _, err := selector.New(ctx, f.catalog(samples()), &selector.Options{Ranker: f.ranker}); err == nil {
		f.Error("New succeeded with a cancelled context")
	}
}
