package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/internal/textfile"
	"github.com/toolcrib/toolcrib/selector/tune"
)

const ownerOnly = 0o600

// lineStarts are how the lines that we write begin.
var lineStarts = []string{`{"query":"`, `{"turns":[`}

// prepareFile makes the file at path ready for more lines, and returns those that it has.
func prepareFile(path string) ([]byte, error) {
	text, err := readLines(path)
	if err != nil {
		return nil, err
	}
	if whole := withoutTornLines(text); len(whole) < len(text) {
		if err := shrink(path, text, whole); err != nil {
			return nil, err
		}
		text = whole
	}
	if start := bytes.TrimLeft(text, "\uFEFF \t\r\n"); len(start) > 0 {
		if start[0] != '{' {
			return nil, fmt.Errorf("%s holds something other than lines of cases in UTF-8; record to another file", path)
		}
		if _, err := tune.ReadCases(path); err != nil {
			return nil, fmt.Errorf("cannot add to a file that is not all cases: %w", err)
		}
	}
	if err := appendLines(path, ""); err != nil {
		return nil, err
	}
	return text, os.Chmod(path, ownerOnly)
}

// readLines returns the bytes of the file at path, which need not exist.
func readLines(path string) ([]byte, error) {
	if slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("%s: cases are recorded as JSON Lines; use a name that ends in .jsonl", path)
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > textfile.MaxBytes:
		return nil, fmt.Errorf("%s: %w", path, textfile.ErrTooLarge)
	}
	return os.ReadFile(path)
}

// shrink replaces a file's text with less of it. To drop only its end needs no room, and the disk may still be full.
func shrink(path string, text, less []byte) error {
	if bytes.HasPrefix(text, less) {
		return os.Truncate(path, int64(len(less)))
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return atomic.WriteFile(target, bytes.NewReader(less))
}

// withoutTornLines drops the lines of ours that a full disk or a crash has cut short. One need not
// be the last, since another process may have gone on writing.
func withoutTornLines(text []byte) (whole []byte) {
	rest := text
	for line := range bytes.Lines(text) {
		rest = rest[len(line):]
		if goesOn := len(rest) > 0 && rest[0] != '{'; goesOn || !isTorn(line) { // A person may write a case on several lines.
			whole = append(whole, line...)
		}
	}
	return whole
}

// isTorn reports whether a line is the beginning of one that we write, and not a whole one with
// somebody's typing mistake. After a power cut, what is missing may read as zeros.
func isTorn(line []byte) bool {
	written := strings.TrimRight(string(line), "\x00\n")
	if written == "" {
		return line[0] == 0
	}
	isOurs := slices.ContainsFunc(lineStarts, func(start string) bool { return strings.HasPrefix(written, start) || strings.HasPrefix(start, written) })
	return isOurs && !json.Valid([]byte(written)) && errors.Is(json.NewDecoder(strings.NewReader(written)).Decode(new(any)), io.ErrUnexpectedEOF)
}

// appendLines adds whole lines to the file at path, or nothing. It opens the file each time, so that an editor may replace
// it, and writes once, so that processes may share it.
func appendLines(path, lines string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, ownerOnly)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
		lines = "\n" + lines
	}
	written, err := file.WriteString(lines)
	if err != nil && written > 0 {
		return errors.Join(err, os.Truncate(path, size))
	}
	return err
}
