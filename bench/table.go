package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A table is printed as Markdown, a row at a time, so that a slow benchmark shows its progress.
type table struct{ out io.Writer }

// newTable prints a title and the column headings, of which the first so many are aligned left.
func newTable(out io.Writer, title string, left int, columns ...string) table {
	fmt.Fprintf(out, "\n%s\n\n", title)
	t := table{out}
	t.row(columns...)
	fmt.Fprintln(out, "|"+strings.Repeat("---|", left)+strings.Repeat("--:|", len(columns)-left))
	return t
}

func (t table) row(cells ...string) { fmt.Fprintln(t.out, "| "+strings.Join(cells, " | ")+" |") }

func number[N int | int64 | float64](n N) string {
	return message.NewPrinter(language.English).Sprintf("%d", int(math.Round(float64(n))))
}

func times(ratio float64) string {
	if ratio < 2 {
		return fmt.Sprintf("%.2f×", ratio)
	}
	return fmt.Sprintf("%.1f×", ratio)
}

// share says how many of rs pass a test.
func share(rs runs, test func(run) bool) string {
	return fmt.Sprintf("%d of %d", len(rs.where(test)), len(rs))
}
