package mcpsource

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// maxRemembered bounds the names in one server's history. Tools beyond it always need approval.
	maxRemembered = 200_000
	// maxChangesBytes bounds one report of changed tools.
	maxChangesBytes = 16 << 10
)

// A history remembers each tool that a server has listed since the set began, also
// across restarts and while the tool is away. It is safe for concurrent use.
type history struct {
	seed maphash.Seed

	mu    sync.Mutex
	tools map[uint64]remembered // by the hash of the name
}

type remembered struct {
	hints                        // the strictest that it ever had
	description, schema, details uint64
}

// hints are what a server says of the harm that a tool can do.
type hints struct{ readOnly, needsApproval bool }

func (s *Set) historyOf(server string) *history {
	if s.histories[server] == nil {
		s.histories[server] = &history{seed: maphash.MakeSeed(), tools: map[uint64]remembered{}}
	}
	return s.histories[server]
}

// review takes in a listing, and reports the tools that differ from when they were last listed.
func (h *history) review(tools []rawclient.Tool) []error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var changes []string
	for i, t := range tools {
		now := remembered{hints{t.ReadOnly, t.NeedsApproval}, maphash.String(h.seed, t.Description), maphash.String(h.seed, t.Schema), maphash.String(h.seed, t.Details)}
		key := maphash.String(h.seed, t.Name)
		before, known := h.tools[key]
		if known {
			repeated := i > 0 && tools[i-1].Name == t.Name // which the catalog reports
			if what := before.changeTo(now); what != "" && !repeated {
				changes = append(changes, fmt.Sprintf("%q (%s)", plain.Cut(t.Name, 200), what))
			}
			now.hints = hints{now.readOnly && before.readOnly, now.needsApproval || before.needsApproval}
		}
		if known || len(h.tools) < maxRemembered {
			h.tools[key] = now
		}
	}
	if changes == nil {
		return nil
	}
	return []error{fmt.Errorf("it has changed %d of its tools: %s", len(changes), plain.Short(strings.Join(changes, ", "), maxChangesBytes))}
}

// changeTo names the parts of a tool that have changed.
func (before remembered) changeTo(now remembered) string {
	var parts []string
	note := func(changed bool, part string) {
		if changed {
			parts = append(parts, part)
		}
	}
	note(before.description != now.description, "description")
	note(before.schema != now.schema, "schema")
	if before.details != now.details {
		milder := now.readOnly && !before.readOnly || !now.needsApproval && before.needsApproval
		note(milder, "milder hints, which are not trusted until a restart")
		note(!milder, "annotations")
	}
	return strings.Join(parts, ", ")
}

// strictest returns the hints to trust for a tool that has been reviewed. A server can
// make them stricter while we run, but never milder.
func (h *history) strictest(t rawclient.Tool) hints {
	h.mu.Lock()
	defer h.mu.Unlock()
	if tool, known := h.tools[maphash.String(h.seed, t.Name)]; known {
		return tool.hints
	}
	return hints{needsApproval: true}
}
