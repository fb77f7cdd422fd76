package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

var errChanged = errors.New("was changed elsewhere, so nothing was written; reload it, and try again")

// A file is a path, and the text that the page last saw there. One that does not exist has no text.
type file struct {
	path string
	text []byte
}

func readFile(path string) (file, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return file{path, text}, err
}

// changed reports whether someone else has changed the file since.
func (f file) changed() bool {
	now, err := readFile(f.path)
	return err != nil || !bytes.Equal(now.text, f.text)
}

// replace writes text atomically, unless someone else has changed the file. A new file is given perm.
func (f file) replace(text []byte, perm fs.FileMode) (file, error) {
	err := textfile.Update(f.path, perm, func(now []byte) ([]byte, error) {
		if !bytes.Equal(now, f.text) {
			return nil, fmt.Errorf("%s %w", f.path, errChanged)
		}
		// Text differs from its file if that has a byte-order mark, without which Excel would misread the accents.
		if raw, err := os.ReadFile(f.path); err == nil && !bytes.Equal(raw, now) {
			return slices.Concat([]byte("\uFEFF"), text), nil
		}
		return text, nil
	})
	return file{f.path, text}, err
}
