package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/toolcrib/toolcrib/selector/tune"
)

// casesFlags name the labelled cases of a command.
type casesFlags struct {
	Cases string `placeholder:"FILE" help:"Labelled requests, in JSON Lines, CSV or TSV."`
	Tasks string `placeholder:"FILE" help:"Whole conversations with their calls, in JSON Lines."`
}

func (f *casesFlags) requireCases() error {
	if f.Cases == "" && f.Tasks == "" {
		return errors.New("give --cases, --tasks or both")
	}
	return nil
}

func (f *casesFlags) readCases() (all []tune.Case, _ error) {
	for _, path := range []string{f.Cases, f.Tasks} {
		if path == "" {
			continue
		}
		cases, err := tune.ReadCases(path)
		if err != nil {
			return nil, err
		}
		all = append(all, cases...)
	}
	return all, nil
}

func taskRows(m tune.TaskMetrics) [][]string {
	return [][]string{
		{"tasks", strconv.Itoa(m.Tasks)},
		figureRow("turns with no search", m.NoSearch),
		figureRow("searches a task, mean", m.SearchesMean),
		{"tokens bound at the end, mean", fmt.Sprintf("%.0f", m.TokensMean)},
	}
}
