package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/toolcrib/toolcrib/selector/tune"
)

// A draw says which tools and prompts a live run uses.
type draw struct {
	set, noToolFile string
	tools, prompts  int
	seed            uint64
}

func (d draw) workload() (workload, error) {
	if d.tools < len(domainTools) || d.prompts < 1 {
		return workload{}, fmt.Errorf("-tools must be at least %d, and -sample at least 1", len(domainTools))
	}
	if prompts, ok := map[string][]prompt{"article": articlePrompts, "held-out": heldOutPrompts}[d.set]; ok {
		return articleWorkload(d.tools, prompts)
	}
	w, err := setWorkload(d.set)
	if err != nil {
		return w, err
	}
	if w, err = w.sample(d.tools, d.prompts, d.seed); err != nil {
		return w, err
	}
	if len(w.prompts) == 0 {
		return w, fmt.Errorf("%s has no case that needs exactly one tool", d.set)
	}
	needless, err := d.noToolPrompts(len(w.prompts) / 3)
	w.prompts = append(w.prompts, needless...)
	return w, err
}

// noToolPrompts draws at most so many requests that need no tool.
func (d draw) noToolPrompts(count int) (prompts []prompt, _ error) {
	if d.noToolFile == "" {
		return nil, nil
	}
	cases, err := tune.ReadCases(d.noToolFile)
	for _, i := range rand.New(rand.NewPCG(d.seed, 0)).Perm(len(cases))[:min(count, len(cases))] {
		prompts = append(prompts, prompt{text: cases[i].Query})
	}
	return prompts, err
}
