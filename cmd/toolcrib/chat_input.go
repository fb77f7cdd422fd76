package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

const maxLineBytes = 16 << 20

// lines reads a file in a way that a context can interrupt. It reads only when asked, so that a run
// with one prompt leaves standard input alone. It is not safe for concurrent use.
type lines struct {
	terminal bool
	scanner  *bufio.Scanner
	reading  chan bool // gets the result of the scan under way; nil if there is none
}

func newLines(f *os.File) *lines {
	l := &lines{terminal: isTerminal(f), scanner: bufio.NewScanner(f)}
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

// readMessage returns all of r as one message.
func readMessage(r io.Reader) (string, error) {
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
