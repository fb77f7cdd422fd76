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
	binderwire "github.com/toolcrib/toolcrib/binder/wire"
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
	cache  *promptCache
	ids    callNumbers

	mu      sync.Mutex
	prompts []Prompt
}

// NewModel returns a Model that answers from script.
func NewModel(script Script) *Model {
	return &Model{script: script, cache: newPromptCache(nil, 0)}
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
	if r.rejection != nil {
		return binder.Response{}, r.rejection.modelError()
	}
	prompt := r.prompt()
	m.mu.Lock()
	m.prompts = append(m.prompts, prompt)
	m.mu.Unlock()

	reply := m.script(prompt).shaped()
	if f, ok := reply.failure(false); ok {
		return binder.Response{}, f.modelError()
	}
	switch reply.Fault {
	case FaultContextFull:
		return binder.Response{}, rejection(binderwire.CauseContextFull, binder.ErrContextFull)
	case FaultImageRefused:
		return binder.Response{}, rejection(binderwire.CauseImage, binder.ErrImageRefused)
	case FaultStall:
		<-ctx.Done()
		return binder.Response{}, ctx.Err()
	}
	if reply.Fault.breaksTransit() {
		return binder.Response{}, &binder.ModelError{Fault: binder.FaultMalformed}
	}
	reply.Think = false
	m.ids.assign(reply, "call_", prompt)
	if req.OnText != nil {
		for _, piece := range pieces(reply.Text) {
			req.OnText(piece)
		}
	}
	return respond(reply, m.cache.bill(r, automatic, reply.output(), true))
}

func rejection(cause binderwire.Cause, err error) error {
	return &binder.ModelError{Fault: binder.FaultRejected, Status: http.StatusBadRequest, Cause: cause, Err: err}
}

// modelError judges a failure as an adapter does, so the words of a rejection may tell of a full context.
func (f failure) modelError() error {
	return protocol.Rejection(f.status, f.message, errors.New(f.message))
}

func respond(reply Reply, u usage) (binder.Response, error) {
	resp := binder.Response{
		Message: binder.Message{Role: binder.RoleAssistant},
		Usage:   binder.Usage{Input: u.input, CacheRead: u.cached, Output: u.output},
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
	*request
	deferred map[string]catalog.Definition
}

func readPlanned(req *binder.Request) *request {
	r := plannedReader{newRequest(), map[string]catalog.Definition{}}
	for _, def := range req.Deferred {
		r.deferred[def.Name] = def
	}
	r.load(req.Tools...)
	r.say(RoleSystem, []catalog.Part{catalog.Text(req.System)})
	for i, turn := range req.Turns {
		r.readTurn(fmt.Sprintf("turn %d", i), turn)
	}
	r.settled("the last turn")
	if req.Allowed != nil {
		for _, name := range req.Allowed {
			if _, declared := r.live[name]; !declared {
				r.reject("the allowed tool %q is not declared", name)
			}
		}
		r.allowOnly(req.Allowed)
	}
	return r.request
}

func (r plannedReader) readTurn(at string, turn binder.Turn) {
	for _, result := range turn.Results {
		r.push(r.result(at, result.CallID, partsContent(result.Parts), result.IsError))
		for _, name := range turn.References[result.CallID] {
			def, ok := r.deferred[name]
			if !ok {
				r.reject("%s: a result refers to %q, which is not a deferred tool", at, name)
			}
			r.load(def)
		}
	}
	r.settled(at)
	if turn.Role == binder.RoleAssistant {
		r.say(RoleAssistant, turn.Parts)
	} else {
		r.say(RoleUser, turn.Parts)
	}
	for _, c := range turn.Calls {
		r.push(r.call(at, Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments}))
	}
	for _, name := range turn.Removed {
		r.push(r.remove(name))
	}
	r.load(turn.Added...)
}

func (r plannedReader) load(defs ...catalog.Definition) {
	var block toolBlock
	for _, def := range defs {
		t := Tool{Name: def.Name, Description: def.Description, Schema: json.RawMessage(def.Schema)}
		r.offer(t)
		block.add("", t.billed())
	}
	r.push(block.segment("tools"))
}

func (r plannedReader) say(role Role, parts []catalog.Part) {
	if len(parts) > 0 {
		c := partsContent(parts)
		r.add(c.message(role))
		r.push(c.segment(string(role)))
	}
}

func partsContent(parts []catalog.Part) content {
	c := content{text: binder.Message{Parts: parts}.Text()}
	for _, p := range parts {
		c.key = c.key.then(hash(p.Text, string(p.Data)))
		if p.IsImage() {
			c.images = append(c.images, "") // only a Server looks inside
		}
	}
	return c
}
