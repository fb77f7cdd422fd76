package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

// A file is a file of settings, with the edits that are planned for it. One that does not exist has no text.
type file struct {
	path string
	// stored is the text on disk, and text what it is to become.
	stored, text string
	// value is text as plain JSON.
	value gjson.Result
}

// A syntax edits one format in place, and leaves every other byte as it is. The text that it is given is valid.
type syntax interface {
	toJSON(text string) (string, error)
	// cut removes what the keys lead to, and returns it in the form that put takes.
	cut(text string, keys []string) (rest, removed string)
	// put makes the keys lead to value.
	put(text string, keys []string, value string) string
}

func openFile(path string) (*file, error) {
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return &file{path: path}, err
	}
	f := &file{path: path, stored: string(text)}
	return f, f.setText(f.stored)
}

func (f *file) isTOML() bool { return strings.EqualFold(filepath.Ext(f.path), ".toml") }

func (f *file) syntax() syntax {
	if f.isTOML() {
		return tomlSyntax{}
	}
	return jsonSyntax{}
}

func (f *file) setText(text string) error {
	value, err := f.syntax().toJSON(text)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.text, f.value = text, gjson.Parse(value)
	return nil
}

// at returns what the keys lead to in a JSON value. Of two members with one name it takes the last, as the apps do.
func at(value gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		var found gjson.Result
		for name, member := range value.ForEach {
			if name.Str == key {
				found = member
			}
		}
		value = found
	}
	return value
}

// texts returns the strings of a list. A lone string counts as a list of one.
func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

func (f *file) at(keys ...string) gjson.Result { return at(f.value, keys...) }

// asJSON returns the file's text, which for TOML is written out as JSON.
func (f *file) asJSON() string {
	if f.isTOML() {
		return string(pretty.Pretty([]byte(f.value.Raw)))
	}
	return f.text
}

func (f *file) cut(keys ...string) (removed string, err error) {
	rest, removed := f.syntax().cut(f.text, keys)
	if f.setText(rest) != nil || f.at(keys...).Exists() {
		return "", f.cannotEdit(keys)
	}
	return removed, nil
}

func (f *file) put(value string, keys ...string) error {
	if f.setText(f.syntax().put(f.text, keys, value)) != nil || !f.at(keys...).Exists() {
		return f.cannotEdit(keys)
	}
	return nil
}

func (f *file) cannotEdit(keys []string) error {
	return fmt.Errorf("%s: %q cannot be edited in place; write each server once, and in TOML as a table of its own", f.path, strings.Join(keys, "."))
}

// lineEnd returns what ends the lines of a text.
func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// save writes the planned text in the encoding that the file has, unless the file has changed since it was read.
func (f *file) save() error {
	if f.text == f.stored {
		return nil
	}
	raw, _ := os.ReadFile(f.path) // Update reports a file that cannot be read.
	var marked encoding.Encoding
	for mark, e := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(raw, []byte(mark)) {
			marked = e
		}
	}
	return textfile.Update(f.path, 0o600, func(old []byte) ([]byte, error) {
		if string(old) != f.stored {
			return nil, fmt.Errorf("%s has changed meanwhile, and was left alone; close the app, and run this again", f.path)
		}
		return cmp.Or(marked, encoding.Nop).NewEncoder().Bytes([]byte(f.text))
	})
}
