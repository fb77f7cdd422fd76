package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
)

const (
	// taskSteps is the most requests for a task: enough for three searches and three calls, and two mistakes.
	taskSteps = 8
	// taskSystem says nothing of searching for tools.
	taskSystem = "You are an operations assistant. Do what the user asks with your tools, one call at a time. " +
		"A name is never an ID. Your first call must be to a tool that lists or searches records, to find the ID that you need. " +
		"Then call the tool that acts, with that ID."
)

// liveTasks has a real model do whole tasks. The app always sends every tool, and each arm is a base URL: the model's own,
// or that of a proxy in front of it. So an arm can be another release.
func liveTasks(ctx context.Context, args []string, out, log io.Writer) error {
	flags := newFlags("live-tasks", log)
	e := endpointFlags(flags)
	var arms, urls []string
	flags.Func("arm", "`NAME=URL` of a proxy in front of the model; may be repeated", func(value string) error {
		name, url, ok := strings.Cut(value, "=")
		if !ok {
			return errors.New("want NAME=URL")
		}
		arms, urls = append(arms, name), append(urls, url)
		return nil
	})
	if err := parse(flags, args); err != nil {
		return err
	}
	if e.url == "" || e.model == "" {
		return errNoEndpoint
	}
	arms, urls = slices.Insert(arms, 0, everything.name), slices.Insert(urls, 0, e.url)

	t := newTable(out, fmt.Sprintf("%s, %d tools, %d tasks: as reported by the server", e.model, len(companyTools), len(companyTasks)), 1,
		"Arm", "Done", "Hit the limit on a reply", "Requests", "Input tokens", "Of those, cached", "Output tokens")
	done := make([][]bool, len(arms))
	for i, name := range arms {
		e.url = urls[i]
		var rs runs
		for _, task := range companyTasks {
			r, ok, err := task.try(ctx, *e)
			if err != nil {
				return err
			}
			r.log(log, name, ok)
			rs, done[i] = append(rs, r), append(done[i], ok)
		}
		u := rs.usage()
		t.row(name, fmt.Sprintf("%d of %d", pair(done[i], done[i]).both, len(rs)), share(rs, wasCutShort), number(len(rs.requests())),
			number(u.Input), number(u.CacheRead), number(u.Output))
	}
	for base := range arms {
		printPaired(out, "Tasks done", arms[base:], done[base:])
	}
	return nil
}

func wasCutShort(r run) bool {
	e, ok := errors.AsType[*binder.ModelError](r.err)
	return ok && e.Fault == binder.FaultTruncated
}

// try runs a task on a fresh company. It is done if exactly its actions were taken. The run then ends, without the model's answer.
func (task companyTask) try(ctx context.Context, e endpoint) (_ run, done bool, _ error) {
	c := &company{done: map[string]bool{}}
	cat, err := c.catalog()
	if err != nil {
		return run{}, false, err
	}
	loop, err := everything.loop(e, cat)
	if err != nil {
		return run{}, false, err
	}
	isDone := func() bool {
		return slices.Equal(slices.Sorted(maps.Keys(c.done)), slices.Sorted(slices.Values(task.actions)))
	}
	loop.System, loop.MaxSteps, loop.Tools = taskSystem, taskSteps, endingWhen{loop.Tools, func(binder.Step) bool { return isDone() }}
	r, err := askLive(ctx, loop, cat, prompt{text: task.request})
	return r, isDone(), err
}
