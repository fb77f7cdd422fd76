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
	// Name is empty in a report on the guards that cover all sources.
	Name string
	// Tools counts its tools in the catalog. A server that is down keeps them.
	Tools int
	// Err says why the server is unavailable. It is nil if the server is ready.
	Err error
	// Problems are faults that leave the server usable: tools that were skipped,
	// tools that the server has changed, and guards that match nothing.
	Problems []error
}

// String returns the status as a line for people.
func (s Status) String() string {
	var parts []string
	if s.Err != nil {
		parts = append(parts, fmt.Sprintf("MCP server %q is unavailable: %v", s.Name, s.Err))
	} else if s.Name != "" {
		parts = append(parts, fmt.Sprintf("MCP server %q is ready with %d tools", s.Name, s.Tools))
	}
	for _, problem := range s.Problems {
		parts = append(parts, problem.Error())
	}
	return strings.Join(parts, "; ")
}

func logFailure(s Status) {
	if s.Err != nil || len(s.Problems) > 0 {
		slog.Warn("mcpsource: " + s.String())
	}
}

func (s *Set) status(src *source) Status {
	if flaw := src.entryFlaw(); flaw != nil {
		return Status{Name: src.name, Err: flaw}
	}
	st, current := src.state.Load(), s.Catalog()
	status := Status{Name: src.name, Err: st.err, Problems: slices.Clone(st.problems)}
	served := func(id string) bool { e := current.Lookup(id); return e != nil && e.Source() == src.name }
	for e := range st.tools.All() {
		if served(e.ID()) {
			status.Tools++
		}
	}
	for _, p := range current.Skipped() {
		// A tool that was fine alone may have lost its name to another source's.
		if st.tools.Lookup(p.ToolID) != nil && !served(p.ToolID) {
			status.Problems = append(status.Problems, errors.New(plain.Line(p.Error())))
		}
	}
	return status
}

// reportGuards reports the guards for all sources that match nothing, if there is news
// of them. It waits until no server is starting, since that one may have the tool.
func (s *Set) reportGuards() {
	if slices.ContainsFunc(s.current(), func(src *source) bool { return errors.Is(src.state.Load().err, errConnecting) }) {
		return
	}
	status := Status{Problems: s.verdicts.Load().Strays}
	if flaw := s.fileFlaw(); flaw != nil && s.own.Len() > 0 {
		status.Problems = append(slices.Clone(status.Problems), fmt.Errorf("no tool can be called: %w", flaw))
	}
	before := s.reported
	if s.reported = status.String(); s.reported != before && len(status.Problems) > 0 {
		s.opts.Report(status)
	}
}
