// Package keyboard reads lines from a person at a terminal, with editing and history. It keeps what was typed
// ahead apart from the answer to a question. Start with [New].
package keyboard

import (
	"bufio"
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// A Keyboard is a terminal's input. It leaves the terminal alone until a line is first asked for.
// It is not safe for concurrent use.
type Keyboard struct {
	in, screen *os.File
	history    term.History

	keys    chan rune // is nil until the first line is asked for, and is closed at the end of input
	ahead   []rune    // was taken from keys before a question, and comes first in the next line
	restore func() error
}

// New returns a keyboard that reads the terminal in, and shows the line being edited on screen.
func New(in, screen *os.File) *Keyboard {
	return &Keyboard{in: in, screen: screen, history: term.NewTerminal(nil, "").History}
}

// Close puts the terminal back as it was.
func (k *Keyboard) Close() error {
	if k.restore == nil {
		return nil
	}
	return k.restore()
}

// Line returns the next line, which may have been typed ahead. Ctrl-D on an empty line gives [io.EOF].
func (k *Keyboard) Line(ctx context.Context, prompt string) (string, error) {
	if err := k.listen(); err != nil {
		return "", err
	}
	editor := k.editor(prompt, func() (rune, error) {
		if len(k.ahead) == 0 {
			return k.nextKey(ctx)
		}
		key := k.ahead[0]
		k.ahead = k.ahead[1:]
		return key, nil
	})
	editor.History = k.history
	return editor.ReadLine()
}

// Ask shows a question, and returns the line that is typed after it. Whatever was typed or pasted earlier is
// kept for [Keyboard.Line].
func (k *Keyboard) Ask(ctx context.Context, question string) (string, error) {
	if err := k.listen(); err != nil {
		return "", err
	}
	if err := k.collectTypedAhead(ctx); err != nil {
		return "", err
	}
	return k.editor(question, func() (rune, error) { return k.nextKey(ctx) }).ReadLine()
}

// DiscardTypedAhead forgets what has been typed and not yet read, and reports whether there was any.
func (k *Keyboard) DiscardTypedAhead(ctx context.Context) bool {
	_ = k.collectTypedAhead(ctx) // If ctx has ended, no more lines will be read.
	discarded := len(k.ahead) > 0
	k.ahead = nil
	return discarded
}

// listen makes the terminal hand over each key at once. Left to gather lines itself, it would cut them at a few
// thousand bytes. The setting is made for every line, because a shell undoes it when it suspends the program.
func (k *Keyboard) listen() error {
	restore, err := passKeysAtOnce(k.in)
	if err != nil || k.keys != nil {
		return err
	}
	k.restore, k.keys = restore, make(chan rune)
	go func() {
		defer close(k.keys)
		for in := bufio.NewReader(k.in); ; {
			key, _, err := in.ReadRune()
			if err != nil {
				return
			}
			k.keys <- key
		}
	}()
	return nil
}

func (k *Keyboard) nextKey(ctx context.Context) (rune, error) {
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case key, ok := <-k.keys:
		if !ok {
			return 0, io.EOF
		}
		return key, nil
	}
}

// A paste arrives in pieces, and is over when this many ticks in a row have passed without a key. Ticks are
// counted, rather than time, so that a stall of the whole program does not pass for silence.
const (
	quietTicks = 10
	tick       = 10 * time.Millisecond
)

// collectTypedAhead moves keys to k.ahead until no more are coming.
func (k *Keyboard) collectTypedAhead(ctx context.Context) error {
	for quiet := 0; quiet < quietTicks; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(tick):
			quiet++
		case key, ok := <-k.keys:
			if !ok {
				return nil
			}
			k.ahead, quiet = append(k.ahead, key), 0
		}
	}
	return nil
}
