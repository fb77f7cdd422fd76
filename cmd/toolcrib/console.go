package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A console is the only way to standard output and error, and lets no control character through.
// It is safe for concurrent use.
type console struct {
	mu       sync.Mutex
	out, log stream
	bar      *progressbar.ProgressBar
	// queue, if it is set, takes the notes, so that none waits for a reader.
	queue func(format string, args ...any)
}

type stream struct {
	file     *os.File
	terminal bool
	midLine  bool
	err      error // of the first write that failed
}

func newConsole() *console {
	open := func(f *os.File) stream { return stream{file: f, terminal: isTerminal(f)} }
	return &console{out: open(os.Stdout), log: open(os.Stderr)}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// write prints text as it is, but for control characters, and returns the stream's first error.
func (c *console) write(s *stream, text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear() // a bar that cannot be drawn is no reason to stop
	}
	if s == &c.log && c.out.terminal {
		c.out.endLine() // a note must not run on from a streamed answer
	}
	s.write(plain.Terminal(strings.ReplaceAll(text, "\r", "")))
	return s.err
}

func (s *stream) write(text string) {
	if text != "" && s.err == nil {
		_, s.err = io.WriteString(s.file, text)
		s.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (s *stream) endLine() {
	if s.midLine {
		s.write("\n")
	}
}

// outputError returns the error of the first write to standard output that failed, if one has.
func (c *console) outputError() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.err
}

// endLine finishes the last line of standard output.
func (c *console) endLine() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.endLine()
}

// printf prints a line of the answer. If that fails, main reports it.
func (c *console) printf(format string, args ...any) {
	_ = c.write(&c.out, fmt.Sprintf(format+"\n", args...))
}

// notef prints a line on standard error.
func (c *console) notef(format string, args ...any) {
	if c.queue != nil {
		c.queue(format, args...)
		return
	}
	_ = c.write(&c.log, fmt.Sprintf(format+"\n", args...))
}

// json prints v on one line.
func (c *console) json(v any) error {
	text, err := plain.Marshal(v)
	if err != nil {
		return err
	}
	return c.write(&c.out, plain.VisibleJSON(text)+"\n")
}

// table prints rows in columns, each cell on one line.
func (c *console) table(indent string, rows [][]string) {
	var aligned, b strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(w, plain.Line(cell), "\t")
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // it writes to memory
	for line := range strings.Lines(aligned.String()) {
		b.WriteString(indent + strings.TrimRight(line, " \n") + "\n")
	}
	_ = c.write(&c.out, b.String())
}

// barDelay keeps quick work from flashing a bar.
const barDelay = 300 * time.Millisecond

// progress returns a function that shows how far some work has come, on a terminal only, and one
// that takes the bar away. A total of -1 means that it is not known.
func (c *console) progress(what string) (update func(done, total int), finish func()) {
	start, over := time.Now(), !c.log.terminal
	var bar *progressbar.ProgressBar
	update = func(done, total int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if over || time.Since(start) < barDelay {
			return
		}
		if bar == nil {
			bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(c.log.file), progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(barDelay/3), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
			c.bar = bar
		}
		_ = bar.Set(done)
	}
	finish = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if over = true; bar != nil {
			_ = bar.Clear()
			c.bar = nil
		}
	}
	return update, finish
}

// listFlags are the flags of a command whose answer has lists that can be long.
type listFlags struct {
	JSON bool `help:"Print JSON, with every list in full."`
	Show int  `default:"10" placeholder:"N" help:"How many entries of each list to print; 0 for all (default: ${default})."`
}

// list prints a titled table of the first few items, unless there are none.
func list[T any](con *console, flags listFlags, title string, items []T, rows func(T) [][]string) {
	if len(items) == 0 {
		return
	}
	shown := items
	if flags.Show > 0 && len(items) > flags.Show {
		shown = items[:flags.Show]
		con.printf("\n%s (%d of %d; --show 0 prints all)", title, len(shown), len(items))
	} else {
		con.printf("\n%s (%d)", title, len(items))
	}
	var all [][]string
	for _, item := range shown {
		all = append(all, rows(item)...)
	}
	con.table("  ", all)
}

func row(cells ...string) [][]string { return [][]string{cells} }

func idRow(id string) [][]string { return row(id) }
