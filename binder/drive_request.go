package binder

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// requestReply gets the model's next reply. The request's tool changes enter
// the history together with the reply, and not at all if none comes. A request
// that the provider refuses is sent again, for as long as there is more to leave out.
func (s *session) requestReply(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	offer, err := s.loop.offerForRequest(ctx, s.conv.Messages, plan.DeclaredIn(s.conv.Messages), &s.conv.Memory)
	if err != nil {
		return err
	}
	defer s.conv.AbandonRecovery() // There is nothing to abandon if a reply has come.
	for {
		d, err := s.draft(s.conv.Messages, offer, false)
		if err != nil {
			return err
		}
		s.announce(ctx, d)
		reply, err := s.generate(ctx, d.Request)
		s.reply.Text = reply.Text()
		if hasFault(err, FaultTruncated) && len(reply.Calls) == 0 && len(reply.Parts) > 0 {
			// The text stands, so that the user can ask for the rest.
			reply.Native = Native{}
		} else if err != nil {
			if err := s.leaveOutMore(ctx, d, err); err != nil {
				return err
			}
			continue
		}
		s.confirmRecovery(ctx)
		s.recordReply(d.History, reply)
		return err
	}
}

// recordReply makes history, followed by the reply to it, the conversation's history.
func (s *session) recordReply(history []Message, reply Message) {
	if len(reply.Calls) > 0 {
		taken := portable.CallIDs{}
		for i := range history {
			for _, call := range history[i].Calls {
				taken[call.ID] = true
			}
		}
		for i := range reply.Calls {
			reply.Calls[i].ID = taken.Claim(reply.Calls[i].ID)
		}
	}
	told := plan.DeclaredIn(history)
	s.conv.RecordAnswer(told)
	s.conv.DrawNonce()
	// The gate judges the calls as the model made them. The history gets a form that providers take back.
	s.conv.Batch.Open(reply.Calls, told)
	for i, call := range reply.Calls {
		reply.Calls[i].Name, reply.Calls[i].Arguments = portable.Replayable(call.Name, call.Arguments)
	}
	if !transcript.HasOpening(s.conv.Messages) {
		s.conv.Rewritten() // The opening goes ahead of the messages that the store has.
	}
	s.conv.Messages = append(history, reply) //nolint:gocritic // history is the new list of messages
	s.reply.Steps++
	s.conv.Changed()
}

// generate sends one request within the time limit, and reports it.
func (s *session) generate(ctx context.Context, req *Request) (Message, error) {
	begun := time.Now()
	ctx, end := s.events.traceAndEmit(ctx, RequestStartEvent{Wire: s.loop.Wire})
	if s.loop.OnText != nil {
		req.OnText = func(text string) { s.loop.OnText(ctx, text) }
	}
	limited, cancel := context.WithTimeout(ctx, s.loop.ModelTimeout)
	defer cancel()
	resp, err := s.loop.Model.Generate(limited, req)
	if err == nil || resp.Usage != (Usage{}) {
		s.reply.Usage = s.reply.Usage.Plus(resp.Usage)
		s.events.emit(ctx, UsageEvent{resp.Usage})
	}
	if resp.CacheBreak != "" {
		s.events.emit(ctx, CacheBreakEvent{resp.CacheBreak})
	}

	reply := storableReply(resp.Message)
	switch {
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	case err != nil && limited.Err() != nil:
		err = &ModelError{Fault: FaultStalled, Err: fmt.Errorf("waited %v", s.loop.ModelTimeout)}
	case err != nil:
	case len(reply.Calls) > execute.MaxCalls:
		err = &ModelError{Fault: FaultMalformed, Err: fmt.Errorf("%d calls are more than the limit of %d", len(reply.Calls), execute.MaxCalls)}
	case len(reply.Parts)+len(reply.Calls) == 0:
		err = &ModelError{Fault: FaultEmpty}
	}
	end(RequestEndEvent{
		Wire: s.loop.Wire, ResponseID: resp.ID, ResponseModel: resp.Model, Finish: resp.Finish,
		Usage: resp.Usage, Err: err, Duration: time.Since(begun),
	})
	return reply, err
}

// storableReply returns a copy of a [Model]'s message that survives being saved and loaded.
func storableReply(m Message) Message {
	reply := Message{Role: RoleAssistant, Calls: append([]Call(nil), m.Calls...), Native: m.Native}
	reply.Native.JSON = plain.Valid(reply.Native.JSON)
	if !json.Valid([]byte(reply.Native.JSON)) {
		reply.Native = Native{}
	}
	if text := catalog.Text(plain.Valid(m.Text())); !transcript.Blank(text) {
		reply.Parts = []catalog.Part{text}
	}
	return reply
}
