package binder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// Send is [Loop.Run] for any [Input]: images, tool changes, decisions, or none.
func (l Loop) Send(ctx context.Context, conv *Conversation, in Input) (Reply, error) {
	if conv == nil {
		return Reply{}, errors.New("binder: the conversation is nil")
	}
	ctx, r, err := l.begin(ctx, &conv.ledger, conv)
	if err != nil {
		return Reply{}, err
	}
	conv.messages = slices.Clip(conv.messages)
	s := session{run: r, conv: conv}
	err = s.flush(ctx, s.send(ctx, in))
	return s.reply, err
}

// A session is a run on a [Conversation].
type session struct {
	*run
	conv  *Conversation
	reply Reply
}

func (s *session) send(ctx context.Context, in Input) error {
	in, err := s.vet(ctx, in)
	if err != nil {
		return err
	}
	if err := s.decideAll(ctx, in.Decisions); err != nil {
		return err
	}
	if len(in.Parts) == 0 {
		s.take(in)
	} else if err := s.speak(ctx, in); err != nil {
		return err
	}
	for {
		if err := s.runCalls(ctx); err != nil {
			return err
		}
		before := s.snapshot()
		taken, err := s.drain(ctx, in.More)
		if err != nil || !s.conv.awaitsReply() {
			return err
		}
		if s.reply.Steps == s.MaxSteps {
			return fmt.Errorf("%w (%d)", ErrStepLimit, s.MaxSteps)
		}
		err = s.generate(ctx)
		if failed, ok := errors.AsType[*ModelError](err); ok && failed.Fault == FaultRejected && taken != nil {
			s.takeBack(before)
			return &InputError{taken, err}
		} else if err != nil {
			return err
		}
	}
}

// speak closes the open calls and gets a reply to a new message, or else takes the message back.
func (s *session) speak(ctx context.Context, in Input) error {
	s.supersede(ctx, len(in.Decisions) > 0)
	if err := s.runCalls(ctx); err != nil {
		return err
	}
	before := s.snapshot()
	s.take(in)
	err := s.generate(ctx)
	if s.reply.Steps == 0 {
		s.takeBack(before)
	}
	return err
}

func (s *session) snapshot() Conversation {
	return Conversation{s.conv.ledger.own(), slices.Clip(s.conv.messages)}
}

// takeBack undoes the inputs since a snapshot. If one of them is what the
// provider refuses, it would otherwise fail every later request.
func (s *session) takeBack(before Conversation) {
	before.ledger.Tried = s.conv.ledger.Tried
	*s.conv = before
}

// vet checks an input before any of it is applied.
func (s *session) vet(ctx context.Context, in Input) (Input, error) {
	parts, err := fitMessage(in.Parts)
	if err != nil {
		return in, err
	}
	if len(parts) == 0 && len(in.Parts) > 0 {
		return in, errors.New("binder: the message is empty; to resume a conversation, Send a zero Input")
	}
	in.Parts = parts
	if len(in.Bind) == 0 {
		return in, nil
	}
	offer, err := s.offer(ctx, s.step(s.conv.messages, toldBy(s.conv.messages), false))
	if err != nil {
		return in, err
	}
	return in, bindable(offer, in.Bind)
}

func (s *session) take(in Input) {
	if len(in.Parts) > 0 {
		s.conv.messages = append(s.conv.messages, Message{Role: RoleUser, Parts: in.Parts})
	}
	s.ledger.unbind(in.Unbind...)
	s.ledger.bind("", in.Bind...)
	s.ledger.unsaved = s.ledger.unsaved || len(in.Parts)+len(in.Bind)+len(in.Unbind) > 0
}

// drain takes the inputs that other goroutines have sent so far, and returns them.
func (s *session) drain(ctx context.Context, more <-chan Input) (taken []Input, _ error) {
	for range len(more) + 1 {
		select {
		case sent, open := <-more:
			if !open {
				return taken, nil
			}
			in, err := s.vet(ctx, sent)
			if err == nil && len(in.Decisions) > 0 {
				err = ErrNotPending // no call is open between steps
			}
			if err != nil {
				return taken, &InputError{[]Input{sent}, err}
			}
			s.take(in)
			taken = append(taken, sent)
		default:
			return taken, nil
		}
	}
	return taken, nil
}

// generate makes one request, and commits its changes together with the reply.
func (s *session) generate(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	history, err := s.reconcile(ctx, s.conv.messages)
	if err != nil {
		return err
	}
	m, err := s.call(ctx, s.request(ctx, history))
	s.reply.Text = m.Text()
	if failed, ok := errors.AsType[*ModelError](err); ok && failed.Fault == FaultTruncated && len(m.Calls) == 0 && len(m.Parts) > 0 {
		m.Native = Native{} // the text stands, so that the user can ask for the rest
	} else if err != nil {
		return err
	}

	taken := calls.IDs{}
	for i := 0; i < len(history) && len(m.Calls) > 0; i++ {
		for _, call := range history[i].Calls {
			taken[call.ID] = true
		}
	}
	for i := range m.Calls {
		m.Calls[i].ID = taken.Claim(m.Calls[i].ID)
	}
	told := toldBy(history)
	s.ledger.answered(told)
	s.ledger.open(m.Calls, told)
	for i, call := range m.Calls {
		m.Calls[i].Name, m.Calls[i].Arguments = calls.Replayable(call.Name, call.Arguments)
	}
	s.conv.messages = append(history, m) //nolint:gocritic // history is the new list of messages
	s.reply.Steps++
	s.ledger.unsaved = true
	return err
}

// call sends req within the time limit, and returns the reply as a message of our own.
func (s *session) call(ctx context.Context, req *Request) (Message, error) {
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
	m := Message{Role: RoleAssistant, Calls: append([]Call(nil), resp.Message.Calls...), Native: resp.Message.Native}
	if m.Native.JSON = plain.Valid(m.Native.JSON); !json.Valid([]byte(m.Native.JSON)) {
		m.Native = Native{}
	}
	m.Parts, _ = fitMessage([]catalog.Part{catalog.Text(resp.Message.Text())})
	switch {
	case err != nil && ctx.Err() != nil:
		return m, ctx.Err()
	case err != nil && limited.Err() != nil:
		return m, &ModelError{Fault: FaultStalled, Err: fmt.Errorf("waited %v", s.ModelTimeout)}
	case err != nil:
		return m, err
	case len(m.Calls) > maxCalls:
		return m, &ModelError{Fault: FaultMalformed, Err: fmt.Errorf("%d calls are more than the limit of %d", len(m.Calls), maxCalls)}
	case len(m.Parts)+len(m.Calls) == 0:
		return m, &ModelError{Fault: FaultEmpty}
	}
	return m, nil
}

// runCalls finishes the step: it runs the open batch, if any, and saves.
func (s *session) runCalls(ctx context.Context) error {
	if len(s.ledger.Batch) > 0 {
		if err := s.execute(ctx, s.conv.messages, toldBy(s.conv.messages)); err != nil {
			return err
		}
		s.conv.messages = append(s.conv.messages, Message{Role: RoleTool, Results: s.ledger.results()})
		s.ledger.Batch, s.ledger.unsaved = nil, true
	}
	return s.flush(ctx, nil)
}
