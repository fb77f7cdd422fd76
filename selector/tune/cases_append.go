package tune

// This file adds a case to a file, in the form that the file has.

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// emptyFiles is how a new cases file starts, by its extension. Any other is JSON Lines.
var emptyFiles = map[string]string{".csv": "query,tools,tags\n", ".tsv": "query\ttools\ttags\n", ".json": "[\n]\n"}

// AppendCase returns the UTF-8 text of the cases file at path with one more case, and leaves the writing to the caller.
// The rest of the text stays as it is, and the case takes its form: see [ReadCases]. If there is no text yet, the path's
// extension decides the form. It is an error if the case would not read back, as a task does not from a table.
func AppendCase(path string, text []byte, c Case) ([]byte, error) {
	text, err := appendCase(path, text, c)
	if err != nil {
		return nil, fmt.Errorf("tune: %w", err)
	}
	return text, nil
}

func appendCase(name string, text []byte, c Case) ([]byte, error) {
	if err := c.complete(); err != nil {
		return nil, fmt.Errorf("the case has %w", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte(emptyFiles[strings.ToLower(filepath.Ext(name))])
	}
	before, err := parseCases(name, text)
	if err != nil && !errors.Is(err, ErrNoCases) {
		return nil, err
	}
	switch {
	case isArray(text):
		text = withElement(text, plain.JSON(c))
	case isJSON(text):
		text = withLine(text, plain.JSON(c))
	default:
		row, err := rowFor(name, text, c)
		if err != nil {
			return nil, err
		}
		text = withLine(text, row)
	}
	if after, err := parseCases(name, text); err != nil || len(after) != len(before)+1 || !after[len(before)].readsAs(c) {
		return nil, fmt.Errorf("%s: this case would not read back from it as it is; use a file in JSON Lines", name)
	}
	return text, nil
}

func (c Case) readsAs(given Case) bool {
	return strings.TrimSpace(c.Query) == strings.TrimSpace(given.Query) && slices.Equal(c.Tools, given.Tools) && slices.Equal(c.Tags, given.Tags)
}

// lineEnding returns the one that a file uses.
func lineEnding(text []byte) string {
	for _, ending := range []string{"\r\n", "\n", "\r"} {
		if bytes.Contains(text, []byte(ending)) {
			return ending
		}
	}
	return "\n"
}

func withLine(text []byte, line string) []byte {
	ending := lineEnding(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte(ending[len(ending)-1:])) {
		line = ending + line
	}
	return slices.Concat(text, []byte(line+ending))
}

// withElement adds to a JSON array, on a line of its own.
func withElement(array []byte, element string) []byte {
	end := len(bytes.TrimRight(array[:bytes.LastIndexByte(array, ']')], " \t\r\n"))
	if element = lineEnding(array) + "  " + element; array[end-1] != '[' {
		element = "," + element
	}
	return slices.Concat(array[:end], []byte(element), array[end:])
}

// rowFor writes a case with the columns and the separator of a table.
func rowFor(name string, text []byte, c Case) (string, error) {
	t, err := openTable(name, text)
	switch {
	case err != nil:
		return "", err
	case c.Turns != nil:
		return "", fmt.Errorf("%s: a table cannot hold a task; use a file in JSON Lines", name)
	case len(c.Tags) > 0 && !slices.Contains(t.header, "tags"):
		return "", fmt.Errorf(`%s: the case has tags, and the table has no column "tags"`, name)
	}
	values := map[string]string{"query": c.Query, "tools": cellOf(c.Tools), "tags": cellOf(c.Tags), "written_by_model": c.WrittenByModel}
	if len(c.Tools) == 0 {
		values["tools"] = noTools
	}
	cells := make([]string, len(t.header))
	for i, column := range t.header {
		// A spreadsheet would run such a cell as a formula. The space prevents that, and is trimmed when we read it.
		if cells[i] = values[column]; strings.IndexAny(cells[i], "=+-@") == 0 {
			cells[i] = " " + cells[i]
		}
	}
	var row strings.Builder
	w := csv.NewWriter(&row)
	w.Comma = t.rows.Comma
	err = w.WriteAll([][]string{cells})
	return strings.TrimSuffix(row.String(), "\n"), err
}

// cellOf is the reverse of [listIn].
func cellOf(items []string) string {
	if cell := strings.Join(items, ", "); slices.Equal(listIn(cell), items) && !strings.EqualFold(cell, noTools) {
		return cell
	}
	return plain.JSON(items)
}
