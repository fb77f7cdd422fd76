package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools"
)

// A provider is an endpoint with its modes, and its published prices for a cached token as multiples of the input price.
type provider struct {
	endpoint
	modes       []binder.Mode
	write, read float64
}

var providers = []provider{
	{responses, []binder.Mode{binder.ModeAppend, binder.ModePositional, binder.ModeDispatch}, 1.25, 0.1},
	{endpoint{wire: "chat", model: "gpt-5.5"}, []binder.Mode{binder.ModeAppend, binder.ModeDispatch}, 1, 0.1},
	{endpoint{wire: "anthropic", model: "claude-opus-5-5"}, []binder.Mode{binder.ModeAppend, binder.ModePositional, binder.ModeDispatch}, 1.25, 0.05},
	{endpoint{wire: "anthropic", model: "claude-sonnet-4-6"}, []binder.Mode{binder.ModeAppend, binder.ModeDeferred}, 1.25, 0.1},
}

func (p provider) label() string { return p.wire + ", " + p.model }

// outputPrice is an assumption: the price of an output token, as a multiple of the input price.
const outputPrice = 5

// inputCost is in the price of one uncached input token.
func (p provider) inputCost(u binder.Usage) float64 {
	return float64(u.Input-u.CacheRead-u.CacheWrite) + p.write*float64(u.CacheWrite) + p.read*float64(u.CacheRead)
}

func (p provider) cost(rs runs) float64 {
	return p.inputCost(rs.usage()) + outputPrice*float64(rs.usage().Output)
}

const (
	historyTokens = 50_000
	historyTurns  = 10
)

// longWorkload is a history of about so many tokens, and then ten prompts that each need a new tool.
func (s *simulator) longWorkload(size, tokens, turns int) (workload, error) {
	var prompts []prompt
	line := 0
	for range turns {
		var log strings.Builder
		log.WriteString("Keep this log in mind.\n")
		for n := s.count(log.String()) + s.count(finalAnswer); n < tokens/turns; line++ {
			text := fmt.Sprintf("Entry %d: worker %d finished its batch without errors.\n", line, line%7)
			log.WriteString(text)
			n += s.count(text)
		}
		prompts = append(prompts, prompt{log.String(), ""})
	}
	prompts = append(prompts, articlePrompts[:6]...)
	return articleWorkload(size, append(prompts,
		prompt{"List the columns of the invoices table.", "database/describe_table"},
		prompt{"Search the Slack history for the offsite.", "slack/search_messages"},
		prompt{"Look up SKU A-7 with inventory_lookup_001.", "inventory/inventory_lookup_001"},
		prompt{"Look up SKU A-7 with inventory_lookup_002.", "inventory/inventory_lookup_002"}))
}

// oneAtATime binds one tool a search, with no room for companions, so that each of the ten prompts makes exactly one change.
var oneAtATime = ours("one at a time", requesttools.Options{MaxPerRequest: 1, MaxTokens: 1})

// evict makes each change after the fifth a removal as well as an addition.
func evict(l *binder.Loop) { l.MaxBound = 5 }

// afterChanges returns the requests of a conversation that follow a change of tools, and how many tokens that had
// been sent before were not read from the cache in any request after the first.
func afterChanges(rs runs) (changed []request, rebilled int) {
	all := rs.requests()
	for i, r := range all[1:] {
		if r.changed {
			changed = append(changed, r)
		}
		rebilled += max(all[i].Input-r.CacheRead, 0)
	}
	return changed, rebilled
}

// A cacheResult is what the long conversation cost in one mode.
type cacheResult struct {
	mode              binder.Mode
	changes, rebilled int
	afterChange       float64 // the mean input cost of the request after a change
	whole             float64
}

// cacheResults returns a result for each of a provider's modes, append first.
func (s *simulator) cacheResults(ctx context.Context, p provider) (all []cacheResult, err error) {
	w, err := s.longWorkload(64, historyTokens, historyTurns)
	if err != nil {
		return nil, err
	}
	for _, mode := range p.modes {
		rs, err := s.run(ctx, trial{endpoint: p.in(mode), arm: oneAtATime, workload: w, together: true, adjust: evict})
		if err != nil {
			return nil, err
		}
		changed, rebilled := afterChanges(rs)
		result := cacheResult{mode: mode, changes: len(changed), rebilled: rebilled, whole: p.cost(rs)}
		for _, r := range changed {
			result.afterChange += p.inputCost(r.Usage) / float64(len(changed))
		}
		all = append(all, result)
	}
	return all, nil
}

func (s *simulator) printCache(ctx context.Context, out io.Writer) error {
	t := newTable(out, "Cost with 50,000 tokens of history and ten changes, and how many times less than append", 3,
		"Wire, model", "Write, read", "Mode", "Tokens billed again", "Input after a change", "Whole conversation")
	for _, p := range providers {
		results, err := s.cacheResults(ctx, p)
		if err != nil {
			return err
		}
		for i, r := range results {
			after, whole := number(r.afterChange), number(r.whole)
			if i > 0 {
				after += " (" + times(results[0].afterChange/r.afterChange) + ")"
				whole += " (" + times(results[0].whole/r.whole) + ")"
			}
			t.row(p.label(), fmt.Sprintf("%g, %g", p.write, p.read), string(r.mode), number(r.rebilled), after, whole)
		}
	}
	return nil
}

// printAgainstCached compares discovery with sending everything, when the provider caches what it can of both.
func (s *simulator) printAgainstCached(ctx context.Context, out io.Writer) error {
	p := providers[0]
	sizes := []int{16, 64, 256, 1024}
	columns := []string{"Situation", "Arm"}
	for _, size := range sizes {
		columns = append(columns, number(size)+" tools")
	}
	t := newTable(out, "Cost with caching on, and how many times less than sending everything", 2, columns...)
	short := func(size int) (workload, error) { return articleWorkload(size, articlePrompts) }
	for _, situation := range []struct {
		name     string
		workload func(size int) (workload, error)
		cost     func(trial) (float64, error)
	}{
		{"One prompt, cold cache", short, func(t trial) (sum float64, err error) {
			for _, one := range articlePrompts {
				t.prompts = []prompt{one}
				rs, err := s.run(ctx, t)
				if err != nil {
					return 0, err
				}
				sum += p.cost(rs) / float64(len(articlePrompts))
			}
			return sum, nil
		}},
		{"One prompt, tools already cached", short, func(t trial) (float64, error) {
			t.prompts = slices.Concat([]prompt{{"Hello.", ""}}, t.prompts)
			rs, err := s.run(ctx, t)
			if err != nil {
				return 0, err
			}
			return p.cost(rs[1:]) / float64(len(articlePrompts)), nil
		}},
		{"50,000 of history, ten needs", func(size int) (workload, error) { return s.longWorkload(size, historyTokens, historyTurns) },
			func(t trial) (float64, error) {
				t.together = true
				rs, err := s.run(ctx, t)
				return p.cost(rs), err
			}},
	} {
		base := map[int]float64{}
		for i, a := range []arm{everything, defaults, preload} {
			cells := []string{situation.name, a.name}
			for _, size := range sizes {
				w, err := situation.workload(size)
				if err != nil {
					return err
				}
				cost, err := situation.cost(trial{endpoint: p.endpoint, arm: a, workload: w})
				if err != nil {
					return err
				}
				cell := number(cost)
				if i == 0 {
					base[size] = cost
				} else {
					cell += " (" + times(base[size]/cost) + ")"
				}
				cells = append(cells, cell)
			}
			t.row(cells...)
		}
	}
	return nil
}
