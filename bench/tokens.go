package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// articleSizes are the catalog sizes of the article's experiment, and two more.
var articleSizes = []int{8, 64, 96, 256, 1024}

// A comparison is every arm's runs on one workload.
type comparison struct {
	workload
	arms map[string]runs
}

func (c comparison) label() string { return fmt.Sprintf("%s, %s", c.name, number(c.catalog.Len())) }

// ran returns those of the arms that the comparison has.
func (c comparison) ran(arms ...arm) []arm {
	return slices.DeleteFunc(arms, func(a arm) bool { return c.arms[a.name] == nil })
}

// saving is how many times fewer tokens a takes than sending everything.
func (c comparison) saving(a arm) float64 {
	return c.arms[everything.name].tokens() / c.arms[a.name].tokens()
}

// compareAll runs the arms that need no download, and any others that it is given.
func (s *simulator) compareAll(ctx context.Context, workloads []workload, more ...arm) (all []comparison, err error) {
	for _, w := range workloads {
		arms, err := s.compare(ctx, trial{endpoint: responses, workload: w}, append([]arm{everything, recipe, defaults, preload, automatic}, more...)...)
		if err != nil {
			return nil, err
		}
		all = append(all, comparison{w, arms})
	}
	return all, nil
}

func articleWorkloads(sizes []int, prompts []prompt) (all []workload, err error) {
	for _, size := range sizes {
		w, err := articleWorkload(size, prompts)
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

func printTokens(out io.Writer, all []comparison) {
	arms, header := all[0].ran(recipe, defaults, preload, automatic, hybrid), []string{"Catalog, tools", "Everything"}
	for _, a := range arms {
		header = append(header, strings.ToUpper(a.name[:1])+a.name[1:])
	}
	t := newTable(out, "Tokens in a run, and how many times fewer than sending everything", 1, header...)
	for _, c := range all {
		cells := []string{c.label(), number(c.arms[everything.name].mean())}
		for _, a := range arms {
			cells = append(cells, fmt.Sprintf("%s (%s)", number(c.arms[a.name].mean()), times(c.saving(a))))
		}
		t.row(cells...)
	}
}

// straight says that a run reached its tool in two requests, as when everything is sent.
func straight(r run) bool { return r.right() && len(r.requests) == 2 }

func printMisses(out io.Writer, all []comparison) {
	t := newTable(out, "Prompts that need a tool", 2, "Catalog, tools", "Arm", "No search", "One search", "Two searches", "Never found")
	for _, c := range all {
		for _, a := range c.ran(recipe, defaults, preload, hybrid) {
			needy := c.arms[a.name].where(needsTool)
			cells := []string{c.label(), a.name}
			for searches := range 3 {
				cells = append(cells, number(len(needy.where(func(r run) bool { return r.right() && len(r.requests) == 2+searches }))))
			}
			t.row(append(cells, number(len(needy)-len(needy.where(run.right))))...)
		}
	}
}

func printPreload(out io.Writer, all []comparison) {
	t := newTable(out, "What preload binds", 2, "Catalog, tools", "Arm", "The needed tool", "An unneeded tool, where one is needed", "A tool, where none is needed", "Unneeded tools a prompt")
	unneeded := func(r run) int {
		return len(slices.DeleteFunc(slices.Clone(r.preloaded), func(id string) bool { return id == r.tool }))
	}
	wasteful := func(r run) bool { return unneeded(r) > 0 }
	for _, c := range all {
		for _, a := range c.ran(preload, hybrid) {
			rs, sum := c.arms[a.name], 0
			for _, r := range rs {
				sum += unneeded(r)
			}
			t.row(c.label(), a.name, share(rs.where(needsTool), straight), share(rs.where(needsTool), wasteful), share(rs.where(needsNone), wasteful),
				fmt.Sprintf("%.1f", float64(sum)/float64(len(rs))))
		}
	}
}

// printWires repeats one workload on every wire and mode.
func (s *simulator) printWires(ctx context.Context, out io.Writer, w workload) error {
	t := newTable(out, fmt.Sprintf("Tokens in a run with %d tools, by wire and mode", w.catalog.Len()), 2, "Wire, model", "Mode", "Everything", "Defaults", "Fewer")
	for _, p := range providers {
		for _, mode := range p.modes {
			arms, err := s.compare(ctx, trial{endpoint: p.in(mode), workload: w}, everything, defaults)
			if err != nil {
				return err
			}
			t.row(p.label(), string(mode), number(arms[everything.name].mean()), number(arms[defaults.name].mean()), times(comparison{w, arms}.saving(defaults)))
		}
	}
	return nil
}
