package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// groupCases sorts the cases by their value in a column.
func groupCases(cases []tune.Case, column string) (map[string][]tune.Case, error) {
	groups, known := map[string][]tune.Case{}, map[string]string{}
	column = strings.ToLower(strings.TrimSpace(column))
	for _, c := range cases {
		groups[c.Columns[column]] = append(groups[c.Columns[column]], c)
		maps.Copy(known, c.Columns)
	}
	if _, ok := known[column]; !ok {
		return nil, fmt.Errorf("--by: no case has a column %q; their other columns are %q", column, slices.Sorted(maps.Keys(known)))
	}
	return groups, nil
}

func measureGroups(ctx context.Context, ix index, groups map[string][]tune.Case) (measured []answer.Group, _ error) {
	for _, value := range slices.Sorted(maps.Keys(groups)) {
		report, err := tune.Evaluate(ctx, ix.Selector, groups[value], nil)
		if err != nil {
			return nil, err
		}
		measured = append(measured, answer.Group{Value: value, Figures: answer.FiguresOf(report, ix.took)})
	}
	return measured, nil
}

func printGroups(con *console, column string, groups []answer.Group) {
	share := func(value float64, cases int) string {
		if cases == 0 {
			return "-"
		}
		return fmt.Sprintf("%.3f", value)
	}
	rows := row(strings.ToUpper(column), "CASES", "RECALL@5", "BOUND", "PRELOADED", "FALSE PRELOADS", "TURNS WITH NO SEARCH")
	for _, g := range groups {
		rows = append(rows, []string{
			cmp.Or(plain.Short(g.Value, 40), "(none)"), fmt.Sprint(g.Cases + g.NoToolCases + g.Tasks), share(g.Recall, g.Cases), share(g.BoundRecall, g.Cases),
			share(g.PreloadAll, g.Cases), share(g.FalsePreload, g.NoToolCases), share(g.NoSearch, g.Tasks),
		})
	}
	con.printf("")
	con.table("", rows)
}
