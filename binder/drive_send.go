package binder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/stored"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
)

// Send is [Loop.Run] for any [Input]: images, tool changes, decisions, or none.
func (l Loop) Send(ctx context.Context, conv *Conversation, in Input) (Reply, error) {
	if conv == nil {
		return Reply{}, errors.New("binder: the conversation is nil")
	}
	if l.Model == nil {
		return Reply{}, errors.New("binder: Loop.Model is not set")
	}
	ctx, a, err := l.assemble(ctx, &conv.data, &conv.data.Ledger)
	if err != nil {
		return Reply{}, err
	}
	defer a.executor.Lock.Release()
	a.recovery.MaySkip = true
	begun := time.Now()
	ctx, end := a.events.traceAndEmit(ctx, RunStartEvent{Wire: a.loop.Wire})

	// A copy of the conversation may share the array, so appending must not write into it.
	conv.data.Messages = slices.Clip(conv.data.Messages)
	s := session{assembly: a, conv: &conv.data}
	err = a.journal.Finish(ctx, s.drive(ctx, in))

	end(RunEndEvent{Reply: s.reply, Err: err, Duration: time.Since(begun)})
	return s.reply, err
}

// A session is an assembly at work on a [Conversation].
type session struct {
	*assembly
	conv  *stored.Conversation
	reply Reply
}

// drive applies an input, and then runs calls and makes requests in turn until
// the model has answered without a call.
func (s *session) drive(ctx context.Context, in Input) error {
	in, err := s.checkInput(ctx, in)
	if err != nil {
		return err
	}
	if err := s.decide(ctx, &s.conv.Batch, in.Decisions); err != nil {
		return err
	}
	s.executor.GiveUpLost(ctx, &s.conv.Batch)
	if len(in.Parts)+len(in.Bind)+len(in.Unbind) > 0 {
		if err := s.journal.SaveTakeover(ctx); err != nil {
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
		before := s.conv.Copy()
		applied, err := s.applyWaitingInputs(ctx, in.More)
		if err != nil || !s.awaitsReply() {
			return err
		}
		if s.reply.Steps == s.loop.MaxSteps {
			return fmt.Errorf("%w (%d)", ErrStepLimit, s.loop.MaxSteps)
		}
		if err := s.requestReply(ctx); hasFault(err, FaultRejected) && applied != nil {
			s.conv.Revert(before)
			return &InputError{applied, err}
		} else if err != nil {
			return err
		}
	}
}

func (s *session) awaitsReply() bool {
	messages := s.conv.Messages
	return len(messages) > 0 && messages[len(messages)-1].Role != RoleAssistant
}

// sendMessage closes the open calls, and gets a reply to the user's new message.
// If none comes, it takes the message back. Were that what the provider refuses,
// it would otherwise fail every later request.
func (s *session) sendMessage(ctx context.Context, in Input) error {
	s.executor.RefuseOpen(ctx, &s.conv.Batch, len(in.Decisions) > 0)
	if err := s.finishStep(ctx); err != nil {
		return err
	}
	before := s.conv.Copy()
	s.applyInput(in)
	err := s.requestReply(ctx)
	if s.reply.Steps == 0 {
		s.conv.Revert(before)
	}
	return err
}

// finishStep runs the open batch, if there is one, moves its results into the history, and saves.
func (s *session) finishStep(ctx context.Context) error {
	if batch := &s.conv.Batch; batch.IsOpen() {
		offers := s.loop.offersForCalls(s.conv.Messages, plan.DeclaredIn(s.conv.Messages), &s.conv.Memory)
		if err := s.executor.Run(ctx, batch, offers); err != nil {
			return err
		}
		s.conv.Messages = append(s.conv.Messages, Message{Role: RoleTool, Results: batch.Results()})
		batch.Close()
		s.conv.Changed()
	}
	if s.journal.InTakeover() && s.reply.Steps == 0 {
		return nil // The unknown outcome is saved in one revision with the model's answer to it.
	}
	return s.journal.SaveChanges(ctx)
}

// checkInput checks an input before any of it is applied, and returns it with
// its parts in the form that providers take.
func (s *session) checkInput(ctx context.Context, in Input) (Input, error) {
	parts, err := transcript.FitMessage(in.Parts)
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
	offer, err := s.loop.offer(ctx, s.loop.step(s.conv.Messages, plan.DeclaredIn(s.conv.Messages), &s.conv.Memory))
	if err != nil {
		return in, err
	}
	return in, offer.CheckBindable(in.Bind)
}

// applyInput adds an input's message and tool changes to the conversation.
func (s *session) applyInput(in Input) {
	if len(in.Parts) > 0 {
		s.conv.Messages = append(s.conv.Messages, Message{Role: RoleUser, Parts: in.Parts})
	}
	s.conv.Unbind(in.Unbind...)
	s.conv.Bind("", in.Bind...)
	if len(in.Parts)+len(in.Bind)+len(in.Unbind) > 0 {
		s.conv.Changed()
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
			if err := s.journal.SaveTakeover(ctx); err != nil {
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
