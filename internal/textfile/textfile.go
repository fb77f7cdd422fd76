// Package textfile turns the files that users give us into UTF-8 text.
package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that we read.
const MaxBytes = 128 << 20

// ErrTooLarge reports a file of more than [MaxBytes].
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxBytes>>20)

// Read returns the text of the file at path. Errors name the file.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s: %w", path, ErrTooLarge)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, MaxBytes+1)); err != nil { // A pipe has no size.
		return nil, err
	}
	return Decode(path, data.Bytes())
}

// Decode returns data as UTF-8 without a byte-order mark. Errors begin with name.
func Decode(name string, data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: %w", name, ErrTooLarge)
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", name, Line(text, len(text)))
	}
	return text, nil
}

// Line returns the number, from 1, of the line that holds the byte at offset.
func Line(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

// JSONError prefixes an error from decoding text with "name:line".
func JSONError(name string, text []byte, err error) error {
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: invalid JSON: %w", name, Line(text, int(e.Offset)-1), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s:%d: %q cannot be a JSON %s", name, Line(text, int(e.Offset)-1), e.Field, e.Value)
	}
	return fmt.Errorf("%s: %w", name, err)
}
