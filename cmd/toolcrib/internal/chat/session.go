// Package chat holds a conversation at the console, for the chat command.
package chat

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/keyboard"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const exitCommand = "/exit"

// A Console is where a session prints.
type Console interface {
	// Answer prints part of the model's text, and EndLine finishes its last line.
	Answer(text string) error
	EndLine()
	// OutputError returns the error of the first of those writes that failed, if one has.
	OutputError() error
	// Notef prints a line that is not part of the answer.
	Notef(format string, args ...any)
}

// A Session is one conversation at the console. It is not safe for concurrent use.
type Session struct {
	// Loop comes with the session's hooks for text and approval. The caller sets the rest.
	Loop         binder.Loop
	Conversation binder.Conversation
	// Allowed reports whether a tool is approved without asking, and FlagToAllow
	// returns the flag that would approve the tool with this ID.
	Allowed     func(tool *catalog.Entry) bool
	FlagToAllow func(id string) string

	con      Console
	keyboard *keyboard.Keyboard // is nil unless standard input is a terminal
	piped    *lines             // is read if there is no keyboard
	canAsk   bool               // says that a person would see a question
	abort    context.CancelFunc // ends the turn under way
	leaving  bool               // is set once a question has been answered with /exit
}

// New returns a session that reads standard input. The caller closes it.
func New(con Console) *Session {
	s := &Session{con: con, keyboard: newKeyboard(), piped: newLines(os.Stdin), canAsk: isTerminal(os.Stderr)}
	s.Loop = binder.Loop{Approve: s.approve, OnText: s.stream}
	return s
}

// Close puts the terminal back as it was.
func (s *Session) Close() {
	if s.keyboard != nil {
		s.keyboard.Close()
	}
}

// Converse takes a message from each line of input. At a terminal it outlasts a turn that fails.
func (s *Session) Converse(ctx context.Context) error {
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
		reply, err := s.Turn(ctx, line)
		if s.leaving && !errors.Is(err, errNotSaved) {
			return nil
		}
		if err == nil {
			continue
		}
		if s.keyboard == nil || ctx.Err() != nil || errors.Is(err, errNotSaved) || s.con.OutputError() != nil {
			return err
		}
		s.explainFailedTurn(ctx, reply, err)
	}
}

// nextMessage waits for a line of input, or for Ctrl-C.
func (s *Session) nextMessage(ctx context.Context) (string, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if s.keyboard == nil {
		return s.piped.next(ctx)
	}
	line, err := s.keyboard.Line(ctx, "> ")
	if err != nil {
		s.con.Notef("") // The prompt's line is still open.
	}
	return line, err
}

// explainFailedTurn says why a turn ended early, and which of the person's words the model will not see.
func (s *Session) explainFailedTurn(ctx context.Context, reply binder.Reply, err error) {
	if errors.Is(err, context.Canceled) {
		s.con.Notef("[cancelled]")
		if s.keyboard.DiscardTypedAhead(ctx) {
			s.con.Notef("[what you typed ahead was dropped]")
		}
	} else {
		s.con.Notef("[failed: %s]", plain.Line(err.Error()))
	}
	if reply.Steps == 0 {
		s.con.Notef("[your message got no reply, so it is not in the conversation; the up arrow brings it back]")
	}
}

// Turn sends one message, and runs until the model has answered or Ctrl-C is pressed.
func (s *Session) Turn(ctx context.Context, text string) (binder.Reply, error) {
	ctx, s.abort = signal.NotifyContext(ctx, os.Interrupt)
	defer s.abort()
	reply, err := s.Loop.Run(ctx, &s.Conversation, text)
	s.con.EndLine()
	if u := reply.Usage; reply.Steps > 0 || u != (binder.Usage{}) {
		s.con.Notef("[tokens: %d in, of which %d cached; %d out; requests: %d]", u.Input, u.CacheRead, u.Output, reply.Steps)
	}
	if broken := s.con.OutputError(); broken != nil {
		return reply, broken
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, errNotSaved) {
		return reply, ctx.Err()
	}
	return reply, err
}

func (s *Session) stream(_ context.Context, text string) {
	if s.con.Answer(text) != nil {
		s.abort()
	}
}

func (s *Session) approve(ctx context.Context, call binder.Invocation) (bool, error) {
	if s.Allowed(call.Tool) {
		return true, nil
	}
	id := plain.Line(call.Tool.ID())
	if s.keyboard == nil || !s.canAsk {
		s.con.Notef("[%s needs approval, and there is no terminal to ask on; to let it run, add %s]", id, s.FlagToAllow(id))
		return false, nil
	}
	// The arguments are shown whole: what is cut off could be what matters.
	arguments, err := plain.Marshal(call.Arguments)
	if err != nil {
		return false, err
	}
	s.con.EndLine()
	answer, err := s.keyboard.Ask(ctx, "Run "+id+" "+plain.VisibleJSON(arguments)+"? [y/N] ")
	if err != nil {
		s.con.Notef("") // The question's line is still open.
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
