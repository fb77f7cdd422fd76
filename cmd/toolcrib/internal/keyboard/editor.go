package keyboard

import (
	"io"
	"unicode"

	"golang.org/x/term"
)

// editor returns a line editor that gets its keys from next.
func (k *Keyboard) editor(prompt string, next func() (rune, error)) *term.Terminal {
	editor := term.NewTerminal(&editorStream{Writer: k.screen, next: next}, prompt)
	if width, height, err := term.GetSize(int(k.screen.Fd())); err == nil && width > 0 {
		_ = editor.SetSize(width, height) // Nothing is on the screen yet, so nothing is written.
	}
	return editor
}

// An editorStream gives the editor one key at a time, so that it never takes more than its line.
type editorStream struct {
	io.Writer
	next     func() (rune, error)
	inEscape bool // The keys since an escape character are the name of a key, such as an arrow.
}

const (
	escape     = '\x1b'
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// Read marks text as pasted, because the editor drops tabs from typed text, and all that follows its
// 4,096th character.
func (s *editorStream) Read(p []byte) (int, error) {
	key, err := s.next()
	if err != nil {
		return 0, err
	}
	text := string(key)
	switch {
	case key == escape:
		s.inEscape = true
	case s.inEscape:
		s.inEscape = !unicode.IsLetter(key) && key != '~'
	case key == '\t' || !unicode.IsControl(key) && key != unicode.ReplacementChar:
		text = pasteStart + text + pasteEnd
	}
	return copy(p, text), nil
}
