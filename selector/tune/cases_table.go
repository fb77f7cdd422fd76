package tune

// This file reads cases from a table, as a spreadsheet saves it.

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// noTools is what the tools cell holds for a request that needs none. An empty cell will not do, because that is
	// also how a row looks when nobody has labelled it yet, or when it is under a merged cell.
	noTools = "none"
	// maxTitleRows is how many rows may stand above the header.
	maxTitleRows = 20
)

// A table reads the rows of a CSV or TSV file that follow its header.
type table struct {
	name   string
	text   []byte
	rows   *csv.Reader
	line   int      // where the latest row starts
	header []string // as columnNames gives them
}

// isJSON reports whether a file starts as JSON cases do, or is empty.
func isJSON(text []byte) bool {
	start := bytes.TrimLeft(text, " \t\r\n[")
	return len(start) == 0 || start[0] == '{' || start[0] == ']'
}

func parseTable(name string, text []byte) ([]Case, error) {
	t, err := openTable(name, text)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for {
		cells, err := t.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if e, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`%s:%d: %w; put the whole cell in quotation marks, and write each one inside it twice`, name, t.line, e.Err)
		}
		if isBlank(cells) || slices.Equal(columnNames(cells), t.header) { // Files that were joined repeat their header.
			continue
		}
		c, err := t.caseOf(cells)
		c.Origin = fmt.Sprintf("%s:%d", name, t.line)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Origin, err)
		}
		if cases = append(cases, c); len(cases) > maxCases {
			return nil, tooManyCases(name)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: %w under the header", name, ErrNoCases)
	}
	return cases, nil
}

// openTable finds the header, and with it the separator: the one that splits a row into "query" and "tools".
func openTable(name string, text []byte) (*table, error) {
	if !bytes.Contains(text, []byte("\n")) { // Excel for Mac can end lines with CR alone.
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	for _, separator := range ",\t;|" {
		t := &table{name: name, text: text, rows: newRows(text, separator)}
		for range maxTitleRows + 1 {
			cells, _ := t.next() // A row that cannot be read is not the header.
			if t.header = columnNames(cells); slices.Contains(t.header, "query") && slices.Contains(t.header, "tools") {
				return t, t.checkHeader()
			}
		}
	}
	return nil, fmt.Errorf(`%s:1: neither a table whose header has the columns "query" and "tools", nor JSON with %s on each line`, name, caseShape)
}

// next returns the next row. It lets a quotation mark stand in the middle of a cell, as Google Sheets leaves it in
// TSV. It does so only for that row, since a mark that is never closed would otherwise swallow the rows below.
func (t *table) next() ([]string, error) {
	start := t.rows.InputOffset()
	cells, err := t.rows.Read()
	if e, ok := errors.AsType[*csv.ParseError](err); ok {
		t.line = e.StartLine
	} else if err == nil {
		t.line, _ = t.rows.FieldPos(0)
	}
	if errors.Is(err, csv.ErrBareQuote) {
		row := newRows(t.text[start:t.rows.InputOffset()], t.rows.Comma)
		row.LazyQuotes = true
		return row.Read()
	}
	return cells, err
}

func newRows(text []byte, separator rune) *csv.Reader {
	rows := csv.NewReader(bytes.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
	return rows
}

func (t *table) checkHeader() error {
	for i, column := range t.header {
		if slices.Contains([]string{"query", "tools", "tags"}, column) && slices.Index(t.header, column) < i {
			return fmt.Errorf("%s:%d: two columns are named %q; keep one", t.name, t.line, column)
		}
	}
	return nil
}

// columnNames returns the cells of a header as we compare them, without any empty ones at the end.
func columnNames(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		if names[i] = strings.ToLower(strings.TrimSpace(cell)); names[i] == "tool" || names[i] == "tag" {
			names[i] += "s"
		}
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func (t *table) caseOf(cells []string) (Case, error) {
	if !isBlank(cells[min(len(t.header), len(cells)):]) {
		return Case{}, fmt.Errorf("the row has more cells than the header; put quotation marks around a cell that holds %q", t.rows.Comma)
	}
	cell := func(column string) string {
		if i := slices.Index(t.header, column); i >= 0 && i < len(cells) {
			return strings.TrimSpace(cells[i])
		}
		return ""
	}
	c := Case{Query: cell("query"), Tools: listIn(cell("tools")), Tags: listIn(cell("tags")), WrittenByModel: cell("written_by_model")}
	for _, column := range t.header {
		c.addColumn(column, cell(column))
	}
	if strings.EqualFold(cell("tools"), noTools) {
		c.Tools = []string{}
	}
	if c.Tools == nil {
		return c, fmt.Errorf("the tools cell of %q is empty; name its tools, write %s if it needs none, or delete the row", plain.Short(c.Query, 60), noTools)
	}
	return c, c.complete()
}

// listIn returns the items of a cell, which are separated by commas or line breaks. A JSON list is taken too,
// since scripts that convert cases leave those, and since it can hold an ID that has a comma.
func listIn(cell string) (items []string) {
	if json.Unmarshal([]byte(cell), &items) == nil && items != nil {
		return items
	}
	items = nil
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
