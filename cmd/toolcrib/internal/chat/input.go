package chat

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/keyboard"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const maxLineBytes = 16 << 20

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// newKeyboard returns the keyboard, or nil if standard input is not a terminal.
func newKeyboard() *keyboard.Keyboard {
	switch {
	case !isTerminal(os.Stdin):
		return nil
	case isTerminal(os.Stderr):
		return keyboard.New(os.Stdin, os.Stderr)
	case isTerminal(os.Stdout):
		return keyboard.New(os.Stdin, os.Stdout)
	}
	return keyboard.New(os.Stdin, os.Stdin)
}

// lines reads a file or pipe in a way that a context can interrupt. It reads only when asked, so that a run
// with one prompt leaves standard input alone. It is not safe for concurrent use.
type lines struct {
	scanner *bufio.Scanner
	reading chan bool // gets the result of the scan under way; nil if there is none
}

func newLines(f *os.File) *lines {
	l := &lines{scanner: bufio.NewScanner(f)}
	l.scanner.Buffer(nil, maxLineBytes)
	return l
}

func (l *lines) next(ctx context.Context) (string, error) {
	if l.reading == nil {
		reading := make(chan bool, 1)
		go func() { reading <- l.scanner.Scan() }()
		l.reading = reading
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-l.reading:
		l.reading = nil
		if err := l.scanner.Err(); err != nil {
			return "", fmt.Errorf("standard input, whose lines may have %d MiB: %w", maxLineBytes>>20, err)
		} else if !ok {
			return "", io.EOF
		}
		return decodeInput(l.scanner.Bytes())
	}
}

// ReadMessage returns all of r as one message.
func ReadMessage(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, textfile.MaxBytes+1))
	if err != nil {
		return "", err
	}
	return decodeInput(data)
}

func decodeInput(data []byte) (string, error) {
	text, err := textfile.Decode("standard input", data)
	return string(text), err
}
