package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/keyboard"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/requesttools"
)

const exitCommand = "/exit"

// A session is one conversation at the console.
type session struct {
	con      *console
	keyboard *keyboard.Keyboard // is nil unless standard input is a terminal
	piped    *lines             // is read if there is no keyboard
	allow    []string
	loop     binder.Loop
	conv     binder.Conversation
	abort    context.CancelFunc // ends the turn under way
	leaving  bool               // is set once a question has been answered with /exit
}

// converse takes a message from each line of input. At a terminal it outlasts a turn that fails.
func (s *session) converse(ctx context.Context) error {
	for {
		line, err := s.nextMessage(ctx)
		switch line = strings.TrimSpace(line); {
		case errors.Is(err, io.EOF), line == exitCommand:
			return nil
		case err != nil:
			return err
		case line == "":
			continue
		}
		reply, err := s.turn(ctx, line)
		if s.leaving && !errors.Is(err, errNotSaved) {
			return nil
		}
		if err == nil {
			continue
		}
		if s.keyboard == nil || ctx.Err() != nil || errors.Is(err, errNotSaved) || s.con.outputError() != nil {
			return err
		}
		s.explainFailedTurn(ctx, reply, err)
	}
}

// nextMessage waits for a line of input, or for Ctrl-C.
func (s *session) nextMessage(ctx context.Context) (string, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if s.keyboard == nil {
		return s.piped.next(ctx)
	}
	line, err := s.keyboard.Line(ctx, "> ")
	if err != nil {
		s.con.notef("") // The prompt's line is still open.
	}
	return line, err
}

// explainFailedTurn says why a turn ended early, and which of the person's words the model will not see.
func (s *session) explainFailedTurn(ctx context.Context, reply binder.Reply, err error) {
	if errors.Is(err, context.Canceled) {
		s.con.notef("[cancelled]")
		if s.keyboard.DiscardTypedAhead(ctx) {
			s.con.notef("[what you typed ahead was dropped]")
		}
	} else {
		s.con.notef("[failed: %s]", plain.Line(err.Error()))
	}
	if reply.Steps == 0 {
		s.con.notef("[your message got no reply, so it is not in the conversation; the up arrow brings it back]")
	}
}

// turn sends one message, and runs until the model has answered or Ctrl-C is pressed.
func (s *session) turn(ctx context.Context, text string) (binder.Reply, error) {
	ctx, s.abort = signal.NotifyContext(ctx, os.Interrupt)
	defer s.abort()
	reply, err := s.loop.Run(ctx, &s.conv, text)
	s.con.endLine()
	if u := reply.Usage; reply.Steps > 0 || u != (binder.Usage{}) {
		s.con.notef("[tokens: %d in, of which %d cached; %d out; requests: %d]", u.Input, u.CacheRead, u.Output, reply.Steps)
	}
	if broken := s.con.outputError(); broken != nil {
		return reply, broken
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, errNotSaved) {
		return reply, ctx.Err()
	}
	return reply, err
}

func (s *session) stream(_ context.Context, text string) {
	if s.con.write(&s.con.out, text) != nil {
		s.abort()
	}
}

func (s *session) show(_ context.Context, event binder.Event) {
	s.con.endLine() // what the model says next is another message
	switch e := event.(type) {
	case requesttools.SearchEvent:
		if !e.Preload {
			s.con.notef("[search: %s]", plain.Short(e.Operation, 200))
		}
		if e.Degraded != nil {
			s.con.notef("[ranked by words alone: %s]", plain.Line(e.Degraded.Error()))
		}
	case binder.ChangeEvent:
		if verb := map[binder.ChangeKind]string{binder.ChangeAdd: "bound", binder.ChangeRemove: "removed"}[e.Kind]; verb != "" && !e.Fixed {
			s.con.notef("[%s %s]", verb, plain.Line(e.ToolID))
		}
	case binder.CallEvent:
		s.showCall(e)
	case binder.CacheBreakEvent:
		s.con.notef("[cache miss: %s]", e.Reason)
	case binder.RecoveryEvent:
		s.showRecovery(e)
	case binder.DiscardEvent:
		s.con.notef("[the conversation grew too large to save, so its oldest %d images and %d results were dropped]", e.Images, e.Results)
	}
}

func (s *session) showRecovery(e binder.RecoveryEvent) {
	leftOut := slices.Clone(e.Tools)
	for _, kind := range []struct {
		name  string
		count int
	}{{"large results", len(e.Results)}, {"images", e.Images}, {"oldest messages", e.Messages}} {
		if kind.count > 0 {
			leftOut = append(leftOut, fmt.Sprintf("%s (%d)", kind.name, kind.count))
		}
	}
	if e.Err != nil {
		s.con.notef("[%s]", plain.Short(e.Err.Error(), 300))
	}
	s.con.notef("[going on without %s]", plain.Short(strings.Join(leftOut, ", "), 300))
}

func (s *session) showCall(e binder.CallEvent) {
	outcome, name := string(e.Outcome), e.ToolID
	switch {
	case e.Outcome == binder.OutcomeSucceeded && e.Call.Name == portable.RequestTools:
		return
	case e.Err != nil:
		outcome += ": " + e.Err.Error()
	case e.Outcome != binder.OutcomeSucceeded && e.Outcome != binder.OutcomeRefused:
		outcome += ": " + e.Result.Text()
	}
	if name == "" {
		name = e.Call.Name
	}
	s.con.notef("[call %s %s %s]", plain.Short(name, 200), plain.Short(e.Call.Arguments, 120), plain.Short(outcome, 300))
}

func (s *session) approve(ctx context.Context, call binder.Invocation) (bool, error) {
	if slices.ContainsFunc(s.allow, func(pattern string) bool { return allows(pattern, call.Tool) }) {
		return true, nil
	}
	id := plain.Line(call.Tool.ID())
	if s.keyboard == nil || !s.con.log.terminal {
		s.con.notef("[%s needs approval, and there is no terminal to ask on; to let it run, add --allow %s]", id, shellWord(id))
		return false, nil
	}
	// The arguments are shown whole: what is cut off could be what matters.
	arguments, err := plain.Marshal(call.Arguments)
	if err != nil {
		return false, err
	}
	s.con.endLine()
	answer, err := s.keyboard.Ask(ctx, "Run "+id+" "+plain.VisibleJSON(arguments)+"? [y/N] ")
	if err != nil {
		s.con.notef("") // The question's line is still open.
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer == exitCommand {
		s.leaving = true
		s.abort()
	}
	return answer == "y" || answer == "yes", err
}

// shellWord quotes a name that a server chose, so that pasting it into a shell runs nothing.
func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
