package filestore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

var newline = []byte("\n")

// contents are what a file holds.
type contents struct {
	records [][]byte
	empty   bool
	// revision is that of the last record.
	revision int64
	// appendable says that the file is just as we write it. Otherwise it has an
	// unfinished record, or another program has saved it, and it must be written anew.
	appendable bool
}

func lines(records [][]byte) []byte { return append(bytes.Join(records, newline), newline...) }

func read(path string) (contents, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return contents{empty: true}, nil
	} else if err != nil {
		return contents{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > textfile.MaxBytes+int64(len(newline)) {
		return contents{}, fmt.Errorf("%s: %w", path, textfile.ErrTooLarge)
	}
	raw, err := io.ReadAll(io.LimitReader(file, textfile.MaxBytes+1))
	if err != nil {
		return contents{}, err
	}
	text, err := textfile.Decode(path, withoutUnfinishedRecord(raw))
	if err != nil {
		return contents{}, err
	}

	var c contents
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		start := int(decoder.InputOffset())
		var record json.RawMessage
		if err := decoder.Decode(&record); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			start = len(text) - len(bytes.TrimLeft(text[start:], " \t\r\n"))
			return contents{}, fmt.Errorf("%s:%d: the record that starts here is damaged: %w", path, textfile.Line(text, start), err)
		}
		if bytes.Contains(record, newline) {
			record = pretty.Ugly(record)
		}
		c.records = append(c.records, record)
	}
	if c.empty = len(c.records) == 0; c.empty {
		return c, nil
	}
	// A file of some other kind must not be taken for revision 0, and overwritten.
	revision := gjson.GetBytes(c.records[len(c.records)-1], "revision")
	if revision.Type != gjson.Number {
		return contents{}, fmt.Errorf("%s: not a saved conversation or state: it has no revision", path)
	}
	c.revision, c.appendable = revision.Int(), bytes.Equal(raw, lines(c.records))
	return c, nil
}

// withoutUnfinishedRecord drops the last line of a file if a crash cut its
// append short. Such a line lacks its end or, after a power cut, has zeros where
// blocks were never written. Its checkpoint had not returned, so nothing relied
// on it. Any other damage stays, and is an error.
func withoutUnfinishedRecord(raw []byte) []byte {
	start := bytes.LastIndexByte(bytes.TrimSuffix(raw, newline), '\n') + 1
	last := raw[start:]
	cutShort := !bytes.HasSuffix(last, newline) || bytes.IndexByte(last, 0) >= 0
	// The first record is never appended, and only a file of whole lines is appended to.
	first, _, _ := bytes.Cut(raw, newline)
	if start > 0 && cutShort && !json.Valid(last) && json.Valid(first) {
		return raw[:start]
	}
	return raw
}
