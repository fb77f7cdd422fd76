package serve

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/requesttools"
)

const (
	// maxQueuedLines is how many lines may wait for a reader, and closeWait how long the last ones do.
	maxQueuedLines = 1024
	closeWait      = 2 * time.Second
)

// A Log tells the user of each search and call, and in the end what they saved. It shows names and sizes, and nothing
// that a user or model wrote. It drops lines rather than hold up a call, since some clients never read them.
// It is safe for concurrent use.
type Log struct {
	lines chan string // An empty one ends the log.
	ended chan struct{}

	searches, calls atomic.Int64
	// listBytes is the size of the last list of tools, and foundBytes that of all definitions that searches returned.
	listBytes, foundBytes atomic.Int64
}

// NewLog returns a log that gives its lines to show.
func NewLog(show func(format string, args ...any)) *Log {
	l := &Log{lines: make(chan string, maxQueuedLines), ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		for line := <-l.lines; line != ""; line = <-l.lines {
			show("%s", line)
		}
	}()
	return l
}

// Notef adds a line.
func (l *Log) Notef(format string, args ...any) {
	select {
	case l.lines <- fmt.Sprintf(format, args...):
	default:
	}
}

// OnEvent logs a search, a call or a failure.
func (l *Log) OnEvent(_ context.Context, event binder.Event) {
	switch e := event.(type) {
	case requesttools.SearchEvent:
		l.searches.Add(1)
		l.Notef("search found %s", cmp.Or(plain.Short(strings.Join(e.Bound(), ", "), 500), "nothing"))
	case binder.CallEvent:
		if e.Call.Name != portable.RequestTools {
			l.calls.Add(1)
			l.Notef("call to %s: %s in %v", cmp.Or(plain.Short(e.ToolID, 200), "an unknown tool"), e.Outcome, e.Duration.Round(time.Millisecond))
		}
	}
	if level, message, attrs := event.Log(false); level >= slog.LevelError {
		l.Notef("error: %s: %s", message, plain.Short(fmt.Sprint(attrs), 4000))
	}
}

// Measure is middleware that counts the bytes of definitions that clients are sent.
func (l *Log) Measure(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		switch result := result.(type) {
		case *mcp.ListToolsResult:
			l.listBytes.Store(int64(len(plain.JSON(result.Tools))))
		case *mcp.CallToolResult:
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params.Name == portable.RequestTools {
				for _, block := range result.Content {
					if text, ok := block.(*mcp.TextContent); ok {
						l.foundBytes.Add(int64(len(text.Text)))
					}
				}
			}
		}
		return result, err
	}
}

// NoteTotals logs what has been saved, if a client has listed the tools.
func (l *Log) NoteTotals(cat *catalog.Catalog) {
	if list := l.listBytes.Load(); list > 0 {
		whole := 0
		for tool := range cat.All() {
			d := tool.Definition()
			whole += len(d.Name) + len(d.Description) + len(d.Schema)
		}
		l.Notef("total: searches %d, calls %d; the list of tools took %d bytes and the searches %d, in place of %d for all %d tools",
			l.searches.Load(), l.calls.Load(), list, l.foundBytes.Load(), whole, cat.Len())
	}
}

// Close ends the log, once its lines have been shown or have waited too long.
func (l *Log) Close() {
	l.Notef("")
	select {
	case <-l.ended:
	case <-time.After(closeWait):
	}
}
