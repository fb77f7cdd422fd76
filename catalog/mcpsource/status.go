package mcpsource

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A Status is the state of one server at one moment. Its errors are single
// lines, safe to print, with no header or env value.
type Status struct {
	Name string
	// Tools counts its tools in the catalog. A server that is down keeps them.
	Tools int
	// Err says why the server is unavailable. It is nil if the server is ready.
	Err error
	// Problems are faults that leave the server usable: tools that were skipped,
	// and names in a filter or an approval list that match no tool.
	Problems []error
}

// String returns the status as a line for people.
func (s Status) String() string {
	text := fmt.Sprintf("MCP server %q is ready with %d tools", s.Name, s.Tools)
	if s.Err != nil {
		text = fmt.Sprintf("MCP server %q is unavailable: %v", s.Name, s.Err)
	}
	var b strings.Builder
	for _, problem := range s.Problems {
		b.WriteString("; " + problem.Error())
	}
	return text + b.String()
}

func logFailure(s Status) {
	if s.Err != nil || len(s.Problems) > 0 {
		slog.Warn("mcpsource: " + s.String())
	}
}

func (s *Set) status(src *source) Status {
	st := src.state.Load()
	strays, _ := s.census(nil).strays(st)
	status := Status{Name: src.name, Tools: st.tools.Len(), Err: st.err, Problems: slices.Concat(st.problems, strays)}
	for _, p := range s.Catalog().Skipped() {
		// A tool that was fine alone may have lost its name to another source's.
		if e := st.tools.Lookup(p.ToolID); e != nil && s.Catalog().Lookup(p.ToolID) != e {
			status.Tools--
			status.Problems = append(status.Problems, errors.New(plain.Line(p.Error())))
		}
	}
	return status
}
