package binder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Send is [Loop.Run] for any [Input]: images, tool changes, decisions, or none.
func (l Loop) Send(ctx context.Context, conv *Conversation, in Input) (Reply, error) {
	if conv == nil {
		return Reply{}, errors.New("binder: the conversation is nil")
	}
	if l.Model == nil {
		return Reply{}, errors.New("binder: Loop.Model is not set")
	}
	ctx, r, err := l.newRun(ctx, &conv.ledger, conv)
	if err != nil {
		return Reply{}, err
	}
	defer r.releaseRunLock()
	begun := time.Now()
	ctx, end := r.traceAndEmit(ctx, RunStartEvent{Wire: r.Wire})

	// A copy of the conversation may share the array, so appending must not write into it.
	conv.messages = slices.Clip(conv.messages)
	s := session{run: r, conv: conv}
	err = s.saveChanges(ctx, s.drive(ctx, in))

	end(RunEndEvent{Reply: s.reply, Err: err, Duration: time.Since(begun)})
	return s.reply, err
}

// A session is a run on a [Conversation].
type session struct {
	*run
	conv  *Conversation
	reply Reply
}

// drive applies an input, and then runs calls and makes requests in turn until
// the model has answered without a call.
func (s *session) drive(ctx context.Context, in Input) error {
	in, err := s.checkInput(ctx, in)
	if err != nil {
		return err
	}
	if err := s.applyDecisions(ctx, in.Decisions); err != nil {
		return err
	}
	s.giveUpLostCalls(ctx)
	if len(in.Parts)+len(in.Bind)+len(in.Unbind) > 0 {
		if err := s.saveTakeover(ctx); err != nil {
			return err
		}
	}
	if len(in.Parts) == 0 {
		s.applyInput(in)
	} else if err := s.sendMessage(ctx, in); err != nil {
		return err
	}
	for {
		if err := s.finishStep(ctx); err != nil {
			return err
		}
		before := s.copyConversation()
		applied, err := s.applyWaitingInputs(ctx, in.More)
		if err != nil || !s.conv.awaitsReply() {
			return err
		}
		if s.reply.Steps == s.MaxSteps {
			return fmt.Errorf("%w (%d)", ErrStepLimit, s.MaxSteps)
		}
		if err := s.requestReply(ctx); hasFault(err, FaultRejected) && applied != nil {
			s.takeBackInputs(before)
			return &InputError{applied, err}
		} else if err != nil {
			return err
		}
	}
}

// sendMessage closes the open calls, and gets a reply to the user's new message.
// If none comes, it takes the message back.
func (s *session) sendMessage(ctx context.Context, in Input) error {
	s.refuseOpenCalls(ctx, len(in.Decisions) > 0)
	if err := s.finishStep(ctx); err != nil {
		return err
	}
	before := s.copyConversation()
	s.applyInput(in)
	err := s.requestReply(ctx)
	if s.reply.Steps == 0 {
		s.takeBackInputs(before)
	}
	return err
}

// finishStep runs the open batch, if there is one, moves its results into the history, and saves.
func (s *session) finishStep(ctx context.Context) error {
	if len(s.ledger.Batch) > 0 {
		if err := s.executeBatch(ctx, s.conv.messages, declaredIn(s.conv.messages)); err != nil {
			return err
		}
		s.conv.messages = append(s.conv.messages, Message{Role: RoleTool, Results: s.ledger.results()})
		s.ledger.Batch, s.ledger.unsaved = nil, true
	}
	if s.inTakeover() && s.reply.Steps == 0 {
		return nil // The unknown outcome is saved in one revision with the model's answer to it.
	}
	return s.saveChanges(ctx, nil)
}

func (s *session) copyConversation() Conversation {
	return Conversation{s.conv.ledger.clone(), slices.Clip(s.conv.messages)}
}

// takeBackInputs returns the conversation to a copy from before some inputs. If
// one of them is what the provider refuses, it would otherwise fail every later request.
func (s *session) takeBackInputs(before Conversation) {
	before.ledger.Tried = s.conv.ledger.Tried // A cache break that was reported is not reported again.
	before.ledger.Revision, before.ledger.tookOver = s.ledger.Revision, s.ledger.tookOver
	*s.conv = before
}

// checkInput checks an input before any of it is applied, and returns it with
// its parts in the form that providers take.
func (s *session) checkInput(ctx context.Context, in Input) (Input, error) {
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
	offer, err := s.offer(ctx, s.step(s.conv.messages, declaredIn(s.conv.messages)))
	if err != nil {
		return in, err
	}
	return in, checkBindable(offer, in.Bind)
}

// applyInput adds an input's message and tool changes to the conversation.
func (s *session) applyInput(in Input) {
	if len(in.Parts) > 0 {
		s.conv.messages = append(s.conv.messages, Message{Role: RoleUser, Parts: in.Parts})
	}
	s.ledger.unbind(in.Unbind...)
	s.ledger.bind("", in.Bind...)
	if len(in.Parts)+len(in.Bind)+len(in.Unbind) > 0 {
		s.ledger.unsaved = true
	}
}

// applyWaitingInputs applies the inputs that other goroutines have sent so far, and returns them.
func (s *session) applyWaitingInputs(ctx context.Context, more <-chan Input) (applied []Input, _ error) {
	// The count keeps a busy sender from holding up the run. One more than the
	// buffer holds lets in a sender that is blocked.
	for range len(more) + 1 {
		select {
		case sent, open := <-more:
			if !open {
				return applied, nil
			}
			in, err := s.checkInput(ctx, sent)
			if err == nil && len(in.Decisions) > 0 {
				err = ErrNotPending // No call is open between steps.
			}
			if err != nil {
				return applied, &InputError{[]Input{sent}, err}
			}
			if err := s.saveTakeover(ctx); err != nil {
				return applied, &InputError{[]Input{sent}, err}
			}
			s.applyInput(in)
			applied = append(applied, sent)
		default:
			return applied, nil
		}
	}
	return applied, nil
}
