package tune

// This file finds the tools of cases in a catalog.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// alternatively joins the IDs of tools that would each do.
const alternatively = " or "

// A choice is a tool that is needed, with any that would do as well.
type choice []*catalog.Entry

func (c choice) has(tool *catalog.Entry) bool {
	return slices.ContainsFunc(c, func(e *catalog.Entry) bool { return e.ID() == tool.ID() })
}

// index returns the place of the first match that is one of the choice, or -1.
func (c choice) index(matches []selector.Match) int {
	return slices.IndexFunc(matches, func(m selector.Match) bool { return c.has(m.Tool) })
}

func (c choice) String() string {
	ids := make([]string, len(c))
	for i, tool := range c {
		ids[i] = tool.ID()
	}
	return strings.Join(ids, alternatively)
}

// A labelled is a case whose tools have been found in a catalog. Its Tools are exact, in order, and without repeats.
type labelled struct {
	Case
	wanted []choice   // one for each of Tools
	calls  [][]choice // one list for each of Turns
}

func (c labelled) isTask() bool      { return len(c.Turns) > 0 }
func (c labelled) needsNoTool() bool { return len(c.Tools) == 0 }

func (c labelled) needs(m selector.Match) bool {
	return slices.ContainsFunc(c.wanted, func(want choice) bool { return want.has(m.Tool) })
}

// label checks the cases against a catalog, and sorts them into single requests and tasks.
// Its error lists the first few that are wrong.
func label(cat *catalog.Catalog, cases []Case) (requests, tasks []labelled, _ error) {
	if err := whole(cat); err != nil {
		return nil, nil, err
	}
	if len(cases) == 0 {
		return nil, nil, errors.New("tune: no cases")
	}
	var faults []error
	for i, given := range cases {
		c := labelled{Case: given}
		if c.Origin == "" {
			c.Origin = fmt.Sprintf("case %d", i+1)
		}
		switch err := c.resolve(cat); {
		case err != nil && len(faults) == maxFaults:
			return nil, nil, errors.Join(append(faults, errors.New("tune: and more"))...)
		case err != nil:
			faults = append(faults, fmt.Errorf("tune: %s: %w", c.Origin, err))
		case c.isTask():
			tasks = append(tasks, c)
		default:
			requests = append(requests, c)
		}
	}
	return requests, tasks, errors.Join(faults...)
}

func (c *labelled) resolve(cat *catalog.Catalog) error {
	if err := c.complete(); err != nil {
		return err
	}
	c.calls = make([][]choice, len(c.Turns))
	for i, turn := range c.Turns {
		for _, call := range turn.Calls {
			want, err := findChoice(cat, call.Tool)
			if err != nil {
				return fmt.Errorf("turn %d: %w", i+1, err)
			}
			c.calls[i] = append(c.calls[i], want)
		}
	}
	wanted := map[string]choice{}
	for _, text := range c.Tools {
		want, err := findChoice(cat, text)
		if err != nil {
			return err
		}
		wanted[want.String()] = want
	}
	c.Tools = c.Tools[:0:0]
	for _, text := range slices.Sorted(maps.Keys(wanted)) {
		c.Tools, c.wanted = append(c.Tools, text), append(c.wanted, wanted[text])
	}
	return nil
}

// findChoice reads an ID, or several with "or" between them.
func findChoice(cat *catalog.Catalog, text string) (found choice, _ error) {
	if tool := cat.Lookup(text); tool != nil {
		return choice{tool}, nil
	}
	for id := range strings.SplitSeq(text, alternatively) {
		tool := cat.Lookup(strings.TrimSpace(id))
		if tool == nil {
			return nil, unknownTool(cat, id)
		}
		found = append(found, tool)
	}
	return found, nil
}

func unknownTool(cat *catalog.Catalog, id string) error {
	for _, p := range cat.Skipped() {
		if p.ToolID == id {
			return fmt.Errorf("tool %q was left out of the catalog: %w", plain.Cut(id, 200), p.Err)
		}
	}
	if first, _, several := strings.Cut(strings.NewReplacer(";", " ", "|", " ").Replace(id), " "); several && cat.Lookup(first) != nil {
		return fmt.Errorf("unknown tool %q; separate several IDs with commas, and alternatives with \"or\"", plain.Cut(id, 200))
	}
	if near := cat.Nearest(id, nil); near != nil {
		return fmt.Errorf("unknown tool %q; did you mean %q?", plain.Cut(id, 200), near.ID())
	}
	return fmt.Errorf("unknown tool %q", plain.Cut(id, 200))
}
