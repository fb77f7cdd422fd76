package main

import (
	"context"
	"log/slog"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools/record"
)

// recordFlags are the flags of a command whose model searches for tools.
type recordFlags struct {
	Record string `placeholder:"FILE" help:"Add each search that leads to a call to this cases file, for tune and eval. Only you can read the file."`
}

type eventHandler = func(context.Context, binder.Event)

// recording returns a handler that records events, if --record is given, and passes them on to next.
// A nil next stands for a door's default, which logs the errors. Call stop after the last event.
func (f *recordFlags) recording(con *console, next eventHandler) (_ eventHandler, stop func(), _ error) {
	if f.Record == "" {
		return next, func() {}, nil
	}
	recorder, err := record.Open(f.Record)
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
