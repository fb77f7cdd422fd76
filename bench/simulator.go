package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
)

// A simulator runs the real adapters against local servers that count with the o200k tokenizer.
// It is not safe for concurrent use.
type simulator struct {
	tokenizer *codec.Codec
	mu        sync.Mutex // servers count on their own goroutines
	counted   map[string]int
}

func newSimulator() *simulator {
	return &simulator{tokenizer: codec.NewO200kBase(), counted: map[string]int{}}
}

func (s *simulator) count(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, ok := s.counted[text]
	if !ok {
		var err error
		if n, err = s.tokenizer.Count(text); err != nil {
			panic(err) // only a match that times out fails, and none has a time limit
		}
		s.counted[text] = n
	}
	return n
}

// minCacheTokens is the shortest prefix that gpt-5.6 caches.
const minCacheTokens = 1024

// A trial is one arm on one workload, on a new server with an empty cache.
type trial struct {
	endpoint
	arm
	workload
	// together puts all the prompts in one conversation.
	together bool
	// adjust, if set, changes the loop.
	adjust func(*binder.Loop)
}

// responses is the endpoint of most tables. Chat Completions would refuse more than 128 tools.
var responses = endpoint{wire: "responses", model: "gpt-5.6", mode: binder.ModePositional}

func (s *simulator) run(ctx context.Context, t trial) (rs runs, err error) {
	server := bindertest.NewServer(standIn(t.workload), &bindertest.ServerOptions{CountTokens: s.count, MinCacheTokens: minCacheTokens})
	defer server.Close()
	t.url, t.key = server.URL, "none"
	loop, err := t.loop(t.endpoint, t.catalog)
	if err != nil {
		return nil, err
	}
	if t.adjust != nil {
		t.adjust(&loop)
	}
	conv := new(binder.Conversation)
	for _, p := range t.prompts {
		if !t.together {
			conv = new(binder.Conversation)
		}
		r := ask(ctx, loop, conv, t.catalog, p)
		for _, c := range r.calls {
			if r.err == nil && c.Outcome != binder.OutcomeSucceeded {
				r.err = fmt.Errorf("the call to %s failed: %s", c.Call.Name, c.Result.Text())
			}
		}
		if r.err != nil {
			return nil, fmt.Errorf("%s on %s, %.60q: %w", t.arm.name, t.workload.name, p.text, r.err)
		}
		rs = append(rs, r)
	}
	return rs, nil
}

// compare runs several arms on a workload, and returns their runs by name.
func (s *simulator) compare(ctx context.Context, t trial, arms ...arm) (map[string]runs, error) {
	results := map[string]runs{}
	for _, t.arm = range arms {
		rs, err := s.run(ctx, t)
		if err != nil {
			return nil, err
		}
		results[t.arm.name] = rs
	}
	return results, nil
}
