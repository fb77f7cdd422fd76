package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools/record"
)

// recordFlags are the flags of a command whose model searches for tools.
type recordFlags struct {
	Record string `placeholder:"FILE" help:"Add each search that leads to a call to this cases file, for tune and eval. Only you can read the file."`
}

// taskFlags go with recordFlags, in a command that sees the conversation.
type taskFlags struct {
	RecordTasks bool `help:"With --record, save whole conversations in place of searches, with all that the user and the model wrote."`
}

type eventHandler = func(context.Context, binder.Event)

// recording returns a handler that records events, if --record is given, and passes them on to next.
// It records searches, or whole conversations if tasks is set.
// A nil next stands for a door's default, which logs the errors. Call stop after the last event.
func (f *recordFlags) recording(con *console, tasks bool, next eventHandler) (_ eventHandler, stop func(), _ error) {
	open := record.Open
	switch {
	case tasks && f.Record == "":
		return nil, nil, errors.New("--record-tasks needs a file; add --record FILE")
	case tasks:
		open = record.OpenTasks
	case f.Record == "":
		return next, func() {}, nil
	}
	recorder, err := open(f.Record)
	if err != nil {
		return nil, nil, err
	}
	if next == nil {
		next = logErrors
	}
	stop = func() {
		if err := recorder.Close(); err != nil {
			con.notef("warning: %v", err)
		}
	}
	return func(ctx context.Context, event binder.Event) {
		recorder.OnEvent(ctx, event)
		next(ctx, event)
	}, stop, nil
}

func logErrors(ctx context.Context, event binder.Event) {
	if level, _, _ := event.Log(false); level >= slog.LevelError {
		binder.LogEvents(slog.Default(), nil)(ctx, event)
	}
}
