package binder

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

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
	offer, err := s.offerForRequest(ctx, s.conv.messages, declaredIn(s.conv.messages))
	if err != nil {
		return err
	}
	defer s.ledger.abandonTrial() // It is no longer open if a reply has come.
	for {
		d, err := s.draftRequest(s.conv.messages, offer, false)
		if err != nil {
			return err
		}
		s.announce(ctx, d.request, d.changes)
		reply, err := s.generate(ctx, d.request)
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
		s.confirmTrial(ctx)
		s.recordReply(d.history, reply)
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
	told := declaredIn(history)
	s.ledger.recordAnswer(told)
	s.ledger.Nonce = rand.Text()
	// The gate judges the calls as the model made them. The history gets a form that providers take back.
	s.ledger.openBatch(reply.Calls, told)
	for i, call := range reply.Calls {
		reply.Calls[i].Name, reply.Calls[i].Arguments = portable.Replayable(call.Name, call.Arguments)
	}
	if !hasOpening(s.conv.messages) {
		s.ledger.stored = storeExtent{} // The opening goes ahead of the messages that the store has.
	}
	s.conv.messages = append(history, reply) //nolint:gocritic // history is the new list of messages
	s.reply.Steps++
	s.ledger.unsaved = true
}

// generate sends one request within the time limit, and reports it.
func (s *session) generate(ctx context.Context, req *Request) (Message, error) {
	begun := time.Now()
	ctx, end := s.traceAndEmit(ctx, RequestStartEvent{Wire: s.Wire})
	if s.OnText != nil {
		req.OnText = func(text string) { s.OnText(ctx, text) }
	}
	limited, cancel := context.WithTimeout(ctx, s.ModelTimeout)
	defer cancel()
	resp, err := s.Model.Generate(limited, req)
	if err == nil || resp.Usage != (Usage{}) {
		s.reply.Usage = s.reply.Usage.Plus(resp.Usage)
		s.emit(ctx, UsageEvent{resp.Usage})
	}
	if resp.CacheBreak != "" {
		s.emit(ctx, CacheBreakEvent{resp.CacheBreak})
	}

	reply := storableReply(resp.Message)
	switch {
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	case err != nil && limited.Err() != nil:
		err = &ModelError{Fault: FaultStalled, Err: fmt.Errorf("waited %v", s.ModelTimeout)}
	case err != nil:
	case len(reply.Calls) > maxCalls:
		err = &ModelError{Fault: FaultMalformed, Err: fmt.Errorf("%d calls are more than the limit of %d", len(reply.Calls), maxCalls)}
	case len(reply.Parts)+len(reply.Calls) == 0:
		err = &ModelError{Fault: FaultEmpty}
	}
	end(RequestEndEvent{
		Wire: s.Wire, ResponseID: resp.ID, ResponseModel: resp.Model, Finish: resp.Finish,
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
	if text := catalog.Text(plain.Valid(m.Text())); !blank(text) {
		reply.Parts = []catalog.Part{text}
	}
	return reply
}
