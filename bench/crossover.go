package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// A sweep is a series of small catalogs, over which discovery goes from losing to winning.
type sweep struct {
	name      string
	workloads []workload
}

// articleSweep has only the prompts that need a tool, since the others flatter discovery.
func articleSweep() (sweep, error) {
	var sizes []int
	for size := len(domainTools); size <= 64; size++ {
		sizes = append(sizes, size)
	}
	all, err := articleWorkloads(sizes, slices.DeleteFunc(slices.Clone(articlePrompts), func(p prompt) bool { return p.tool == "" }))
	return sweep{"article", all}, err
}

// realSweep draws five catalogs of each size from 2 to 24 tools.
func realSweep(w workload) (sweep, error) {
	s := sweep{name: w.name}
	for size := 2; size <= 24; size++ {
		for draw := range 5 {
			small, err := w.sample(size, 8, uint64(size*100+draw))
			if err != nil {
				return s, err
			}
			s.workloads = append(s.workloads, small)
		}
	}
	return s, nil
}

// A crossover sums up a sweep. Sizes are in tools.
type crossover struct {
	lastLoss       int     // the largest catalog at which discovery took more tokens than sending everything
	firstDiscovery int     // the smallest at which automatic mode chose discovery
	lastDirect     int     // the largest that it sent whole
	worst          float64 // automatic mode's least saving on a catalog where it chose discovery
	forgone        float64 // discovery's greatest saving on a catalog that automatic mode sent whole
}

// crossover measures a sweep, with the system prompt padded by so many tokens.
func (s *simulator) crossover(ctx context.Context, sw sweep, padding int) (c crossover, err error) {
	pad := func(l *binder.Loop) { l.System += strings.Repeat(" word", padding) }
	for _, w := range sw.workloads {
		arms, err := s.compare(ctx, trial{endpoint: responses, workload: w, adjust: pad}, everything, defaults, automatic)
		if err != nil {
			return c, err
		}
		size, result := w.catalog.Len(), comparison{w, arms}
		if result.saving(defaults) < 1 {
			c.lastLoss = size
		}
		switch {
		case arms[automatic.name][0].calls[0].Call.Name != portable.RequestTools:
			c.lastDirect, c.forgone = size, max(c.forgone, result.saving(defaults))
		case c.firstDiscovery == 0:
			c.firstDiscovery, c.worst = size, result.saving(automatic)
		default:
			c.worst = min(c.worst, result.saving(automatic))
		}
	}
	return c, nil
}

// longSystemPrompt is the size, in tokens, for which automatic mode's threshold is set.
const longSystemPrompt = 1000

func (s *simulator) printCrossover(ctx context.Context, out io.Writer, sweeps []sweep) error {
	t := newTable(out, "Where discovery starts to pay, if every prompt needs a tool", 1,
		"Tools from", "Added system tokens", "Discovery loses up to", "Automatic sends all up to", "and searches from", "Its least saving then", "Most that it forgoes")
	for _, sw := range sweeps {
		for _, padding := range []int{0, longSystemPrompt, 5 * longSystemPrompt / 2} {
			c, err := s.crossover(ctx, sw, padding)
			if err != nil {
				return err
			}
			loses := "no size tried"
			if c.lastLoss > 0 {
				loses = fmt.Sprint(c.lastLoss, " tools")
			}
			t.row(sw.name, number(padding), loses, number(c.lastDirect), number(c.firstDiscovery), times(c.worst), times(c.forgone))
		}
	}
	return nil
}
