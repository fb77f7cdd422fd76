package bindertest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A Model is a [binder.Model] that runs a [Script] in process. It is safe for concurrent use.
//
// A reply's Fault becomes the [binder.ModelError] that an adapter returns once its retries
// are spent, and Think has no effect. Usage is counted as a [Server] counts it for Chat.
type Model struct {
	// Mode is how tool changes reach the script. Set it before the first request. The default
	// is [binder.ModePositional], in which Prompt.Tools follows every addition and removal.
	Mode binder.Mode

	script Script
	cache  *provider.PromptCache
	ids    provider.CallNumbers

	mu      sync.Mutex
	prompts []Prompt
}

// NewModel returns a Model that answers from script.
func NewModel(script Script) *Model {
	return &Model{script: script, cache: provider.NewPromptCache(nil, 0)}
}

// Prompts returns the prompts that the script has been given, in order.
func (m *Model) Prompts() []Prompt {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.prompts)
}

// Wire implements [binder.Model].
func (m *Model) Wire() (binder.Wire, error) {
	mode := cmp.Or(m.Mode, binder.ModePositional)
	if !slices.Contains([]binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeDispatch, binder.ModeAllowed}, mode) {
		return binder.Wire{}, fmt.Errorf("bindertest: unknown mode %q", mode)
	}
	return binder.Wire{API: "bindertest", Model: "script", Mode: mode, Revocable: mode == binder.ModePositional}, nil
}

// Generate implements [binder.Model]. Like a provider, it rejects a request in which calls
// and results do not pair up, or a result refers to a tool that is not deferred.
func (m *Model) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	if err := ctx.Err(); err != nil {
		return binder.Response{}, err
	}
	r := readPlanned(req)
	if r.Rejection != nil {
		return binder.Response{}, modelError(*r.Rejection)
	}
	prompt := r.Prompt()
	m.mu.Lock()
	m.prompts = append(m.prompts, prompt)
	m.mu.Unlock()

	reply := provider.Shaped(m.script(prompt))
	if f, ok := provider.FailureOf(reply, false); ok {
		return binder.Response{}, modelError(f)
	}
	switch reply.Fault {
	case FaultContextFull:
		return binder.Response{}, rejection(wire.CauseContextFull, binder.ErrContextFull)
	case FaultImageRefused:
		return binder.Response{}, rejection(wire.CauseImage, binder.ErrImageRefused)
	case FaultStall:
		<-ctx.Done()
		return binder.Response{}, ctx.Err()
	}
	if provider.BreaksTransit(reply.Fault) {
		return binder.Response{}, &binder.ModelError{Fault: binder.FaultMalformed}
	}
	reply.Think = false
	m.ids.Assign(reply, "call_", prompt)
	if req.OnText != nil {
		for _, piece := range provider.Pieces(reply.Text) {
			req.OnText(piece)
		}
	}
	return respond(reply, m.cache.Bill(r, provider.Automatic, provider.Output(reply), true))
}

func rejection(cause wire.Cause, err error) error {
	return &binder.ModelError{Fault: binder.FaultRejected, Status: http.StatusBadRequest, Cause: cause, Err: err}
}

// modelError judges a failure as an adapter does, so the words of a rejection may tell of a full context.
func modelError(f provider.Failure) error {
	return protocol.Rejection(f.Status, f.Message, errors.New(f.Message))
}

func respond(reply Reply, u provider.Usage) (binder.Response, error) {
	resp := binder.Response{
		Message: binder.Message{Role: binder.RoleAssistant},
		Usage:   binder.Usage{Input: u.Input, CacheRead: u.Cached, Output: u.Output},
	}
	if reply.Text != "" {
		resp.Message.Parts = []catalog.Part{catalog.Text(reply.Text)}
	}
	for _, c := range reply.Calls {
		resp.Message.Calls = append(resp.Message.Calls, binder.Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments})
	}
	switch reply.Fault {
	case FaultRefusal, FaultPolicy:
		return resp, &binder.ModelError{Fault: binder.FaultRefused}
	case FaultSchemaFailed, FaultUnknownStop:
		return resp, &binder.ModelError{Fault: binder.FaultMalformed}
	case FaultTokenLimit:
		return resp, &binder.ModelError{Fault: binder.FaultTruncated}
	}
	return resp, nil
}

// plannedReader reads a request that has not been through a wire.
type plannedReader struct {
	*provider.Request
	deferred map[string]catalog.Definition
}

func readPlanned(req *binder.Request) *provider.Request {
	r := plannedReader{provider.NewRequest(), map[string]catalog.Definition{}}
	for _, def := range req.Deferred {
		r.deferred[def.Name] = def
	}
	r.load(req.Tools...)
	r.say(RoleSystem, []catalog.Part{catalog.Text(req.System)})
	for i, turn := range req.Turns {
		r.readTurn(fmt.Sprintf("turn %d", i), turn)
	}
	r.Settled("the last turn")
	if req.Allowed != nil {
		for _, name := range req.Allowed {
			if _, declared := r.Live[name]; !declared {
				r.Reject("the allowed tool %q is not declared", name)
			}
		}
		r.AllowOnly(req.Allowed)
	}
	return r.Request
}

func (r plannedReader) readTurn(at string, turn binder.Turn) {
	for _, result := range turn.Results {
		r.Push(r.Result(at, result.CallID, partsContent(result.Parts), result.IsError))
		for _, name := range turn.References[result.CallID] {
			def, ok := r.deferred[name]
			if !ok {
				r.Reject("%s: a result refers to %q, which is not a deferred tool", at, name)
			}
			r.load(def)
		}
	}
	r.Settled(at)
	if turn.Role == binder.RoleAssistant {
		r.say(RoleAssistant, turn.Parts)
	} else {
		r.say(RoleUser, turn.Parts)
	}
	for _, c := range turn.Calls {
		r.Push(r.Call(at, Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments}))
	}
	for _, name := range turn.Removed {
		r.Push(r.Remove(name))
	}
	r.load(turn.Added...)
}

func (r plannedReader) load(defs ...catalog.Definition) {
	var block provider.ToolBlock
	for _, def := range defs {
		t := Tool{Name: def.Name, Description: def.Description, Schema: json.RawMessage(def.Schema)}
		r.Offer(t)
		block.Add("", provider.Billed(t))
	}
	r.Push(block.Segment("tools"))
}

func (r plannedReader) say(role Role, parts []catalog.Part) {
	if len(parts) > 0 {
		c := partsContent(parts)
		r.Add(c.Message(role))
		r.Push(c.Segment(string(role)))
	}
}

func partsContent(parts []catalog.Part) provider.Content {
	c := provider.Content{Text: binder.Message{Parts: parts}.Text()}
	for _, p := range parts {
		c.Key = c.Key.Then(provider.Hash(p.Text, string(p.Data)))
		if p.IsImage() {
			c.Images = append(c.Images, "") // only a Server looks inside
		}
	}
	return c
}
