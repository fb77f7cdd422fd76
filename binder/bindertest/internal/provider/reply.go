package provider

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// BreaksTransit reports whether a reply begins, and does not arrive whole.
func BreaksTransit(f scripted.Fault) bool {
	return f == scripted.FaultStall || f == scripted.FaultCut || f == scripted.FaultStreamError || f == scripted.FaultMalformed
}

// Shaped returns a copy of r with the content that its fault leaves.
func Shaped(r scripted.Reply) scripted.Reply {
	r.Calls = slices.Clone(r.Calls)
	switch r.Fault {
	case scripted.FaultEmpty, scripted.FaultPolicy:
		return scripted.Reply{Fault: r.Fault}
	case scripted.FaultRefusal:
		r.Calls = nil
		if r.Text == "" {
			r.Text = refusalText
		}
	case scripted.FaultTokenLimit:
		last := &r.Text
		if len(r.Calls) > 0 {
			last = &r.Calls[len(r.Calls)-1].Arguments
		}
		*last, _ = halves(*last)
	}
	return r
}

// What the stand-in model says of its own accord.
const (
	refusalText  = "I can't help with that."
	ThinkingText = "Working out what to do next."
)

// halves splits s in the middle, between characters.
func halves(s string) (first, second string) {
	for i := range s {
		if i >= len(s)/2 {
			return s[:i], s[i:]
		}
	}
	return "", s
}

// Pieces splits s into the non-empty deltas of a stream.
func Pieces(s string) []string {
	first, second := halves(s)
	return slices.DeleteFunc([]string{first, second}, func(p string) bool { return p == "" })
}

// CallNumbers hands out call ids. It is safe for concurrent use.
type CallNumbers struct{ last atomic.Int64 }

// Assign fills in the ids of r's calls. It skips ids in the prompt, which may come from
// another process.
func (c *CallNumbers) Assign(r scripted.Reply, prefix string, p scripted.Prompt) {
	used := map[string]bool{}
	for _, m := range append(slices.Clip(p.Messages), scripted.Message{Calls: r.Calls}) {
		for _, call := range m.Calls {
			used[call.ID] = true
		}
	}
	for i := range r.Calls {
		call := &r.Calls[i]
		if r.Fault == scripted.FaultNoCallIDs {
			call.ID = ""
			continue
		}
		for call.ID == "" {
			if id := fmt.Sprint(prefix, c.last.Add(1)); !used[id] {
				call.ID = id
			}
		}
	}
}

// Output is the text that the model is billed for producing.
func Output(r scripted.Reply) string {
	var b strings.Builder
	if r.Think {
		b.WriteString(ThinkingText)
	}
	b.WriteString(r.Text)
	for _, call := range r.Calls {
		b.WriteString(call.Name + call.Arguments)
	}
	return b.String()
}
