package encoder

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"path/filepath"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

// folder reads the files of a model.
type folder struct {
	dir string
	// seen is given all that is read, to tell this model from others.
	seen hash.Hash
}

// read returns a text file. If there is none, the error is [fs.ErrNotExist].
func (f *folder) read(name string) ([]byte, error) {
	text, err := textfile.Read(filepath.Join(f.dir, name))
	_, _ = f.seen.Write(text) // a hash takes anything
	return text, err
}

func (f *folder) readJSON(name string, into any) error {
	text, err := f.read(name)
	if err != nil {
		return err
	}
	return decodeJSON(name, text, into)
}

func decodeJSON(name string, text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return textfile.JSONError(name, text, err)
	}
	return nil
}

// optional forgives a file for being absent.
func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func unsupported(file, what, got, supported string) error {
	return fmt.Errorf("%s: %s %q is not supported, only %s", file, what, got, supported)
}
