package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
)

// liveCache asks a real server how much of a conversation it still has cached after each change of tools.
// The app makes the changes, so nothing depends on what the model says.
func liveCache(ctx context.Context, args []string, out, log io.Writer) error {
	flags := newFlags("live-cache", log)
	e := endpointFlags(flags)
	modes := flags.String("modes", "append,dispatch", "the modes to compare")
	tokens := flags.Int("history", 2000, "the size of the history, in o200k `tokens`")
	if err := parse(flags, args); err != nil {
		return err
	}
	if e.url == "" || e.model == "" {
		return errNoEndpoint
	}
	w, err := newSimulator().longWorkload(64, *tokens, 1)
	if err != nil {
		return err
	}
	t := newTable(out, e.model+": the request after each change, as reported by the server", 1, "Mode", "Change", "Input tokens", "Of those, cached", "Time")
	for mode := range strings.SplitSeq(*modes, ",") {
		loop, err := defaults.loop(e.in(binder.Mode(mode)), w.catalog)
		if err != nil {
			return err
		}
		loop.MaxSteps = 1
		var conv binder.Conversation
		in := binder.Input{Parts: []catalog.Part{catalog.Text(w.prompts[0].text + "Reply with the word OK.")}}
		for change := range 3 {
			start := time.Now()
			reply, err := loop.Send(ctx, &conv, in)
			if err != nil && (reply.Steps == 0 || !modelsFault(err)) {
				return fmt.Errorf("%s mode: %w", mode, err)
			}
			if change > 0 {
				t.row(mode, number(change), number(reply.Usage.Input), number(reply.Usage.CacheRead), fmt.Sprintf("%.1f s", time.Since(start).Seconds()))
			}
			in = binder.Input{Parts: []catalog.Part{catalog.Text("Reply with the word OK.")}, Bind: []string{articlePrompts[change].tool}}
		}
	}
	return nil
}
