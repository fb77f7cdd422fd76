package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

// liveSteps is the most requests in a live run: enough for two searches, a call and an answer.
const liveSteps = 4

// endpointFlags declares the flags of the commands that use a real model.
func endpointFlags(flags *flag.FlagSet) *endpoint {
	e := &endpoint{key: os.Getenv("BENCH_API_KEY")}
	flags.StringVar(&e.url, "url", "", "base `URL` of the endpoint (required); its key is read from BENCH_API_KEY")
	flags.StringVar(&e.model, "model", "", "the model's `name` (required)")
	flags.StringVar(&e.wire, "wire", "chat", "chat, responses or anthropic")
	flags.IntVar(&e.maxTokens, "max-tokens", 2048, "the most output tokens in a reply")
	return e
}

var errNoEndpoint = errors.New("-url and -model are required")

// live puts the same prompts to a real model, once for each arm.
func live(ctx context.Context, args []string, out, log io.Writer) error {
	flags := newFlags("live", log)
	e := endpointFlags(flags)
	flags.StringVar((*string)(&e.mode), "mode", "", "how tool changes travel; the default is the adapter's")
	var d draw
	flags.IntVar(&d.tools, "tools", 64, "the size of the catalog")
	flags.StringVar(&d.set, "prompts", "article", "article, held-out, or the `folder` of a labelled set")
	flags.IntVar(&d.prompts, "sample", 24, "how many prompts to draw from a labelled set")
	flags.StringVar(&d.noToolFile, "no-tool", "", "a cases `file` of requests that need no tool; a third as many of them are added")
	flags.Uint64Var(&d.seed, "seed", 1, "decides which tools and prompts are drawn")
	names := flags.String("arms", "everything,defaults,preload", "any of everything, recipe, defaults, preload, automatic and hybrid")
	brief := flags.Bool("brief", false, "end a run once a tool has run, without the model's answer")
	if err := parse(flags, args); err != nil {
		return err
	}
	if e.url == "" || e.model == "" {
		return errNoEndpoint
	}
	arms, err := armsNamed(*names)
	if err != nil {
		return err
	}
	w, err := d.workload()
	if err != nil {
		return err
	}
	t := newTable(out, fmt.Sprintf("%s, %d tools, %d prompts: as reported by the server", e.model, w.catalog.Len(), len(w.prompts)), 1,
		"Arm", "Right choice", "Where a tool is needed", "And no other tool ran", "Hit a limit", "Requests", "Input tokens", "Of those, cached", "Output tokens", "Median run")
	var right [][]bool
	for _, a := range arms {
		rs, err := liveRuns(ctx, *e, a, w, *brief, log)
		if err != nil {
			return err
		}
		u, needy := rs.usage(), rs.where(needsTool)
		var durations []time.Duration
		var chose []bool
		for _, r := range rs {
			durations, chose = append(durations, r.duration), append(chose, r.right())
		}
		right = append(right, chose)
		t.row(a.name, share(rs, run.right), share(needy, run.right), share(needy, func(r run) bool { return r.right() && len(r.ran) == 1 }),
			share(rs, func(r run) bool { return r.err != nil }), number(len(rs.requests())),
			number(u.Input), number(u.CacheRead), number(u.Output), fmt.Sprintf("%.1f s", median(durations).Seconds()))
	}
	printPaired(out, "Right choices", strings.Split(*names, ","), right)
	return nil
}

func armsNamed(names string) (arms []arm, err error) {
	all := []arm{everything, recipe, defaults, preload, automatic, hybrid}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(a arm) bool { return a.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown arm %q", name)
		}
		arms = append(arms, all[i])
	}
	return arms, nil
}

// liveRuns logs each run as it ends.
func liveRuns(ctx context.Context, e endpoint, a arm, w workload, brief bool, log io.Writer) (rs runs, err error) {
	loop, err := a.loop(e, w.catalog)
	if err != nil {
		return nil, err
	}
	loop.MaxSteps = liveSteps
	if brief {
		loop.Tools = endingWhen{loop.Tools, func(step binder.Step) bool {
			return slices.ContainsFunc(slices.Collect(w.catalog.All()), func(e *catalog.Entry) bool { return step.Ran(e.ID()) })
		}}
	}
	for _, p := range w.prompts {
		r, err := askLive(ctx, loop, w.catalog, p)
		if err != nil {
			return nil, err
		}
		r.log(log, a.name, r.right())
		rs = append(rs, r)
	}
	return rs, nil
}

// askLive returns an error only for a fault of the endpoint. A run that the model spoils is scored by what it did until then.
func askLive(ctx context.Context, loop binder.Loop, cat *catalog.Catalog, p prompt) (run, error) {
	r := ask(ctx, loop, new(binder.Conversation), cat, p)
	if errors.Is(r.err, errEnded) {
		r.err = nil
	} else if r.err != nil && !modelsFault(r.err) {
		return r, r.err
	}
	return r, nil
}

func (r run) log(log io.Writer, arm string, right bool) {
	fmt.Fprintf(log, "%s right=%t %.1fs %q\n", arm, right, r.duration.Seconds(), r.text)
	for _, c := range r.calls {
		fmt.Fprintf(log, "    %q -> %.100q\n", c.Call.Name+c.Call.Arguments, c.Result.Text())
	}
	fmt.Fprintf(log, "    answer %.100q, error %v\n", r.answer, r.err)
}

// endingWhen ends a run before its next request, once what is measured has happened.
type endingWhen struct {
	binder.Toolset
	happened func(binder.Step) bool
}

var errEnded = errors.New("the run has shown what it was for")

func (e endingWhen) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	if step.Preparing && e.happened(step) {
		return binder.Offer{}, errEnded
	}
	return e.Toolset.Offer(ctx, step)
}

func modelsFault(err error) bool {
	if e, ok := errors.AsType[*binder.ModelError](err); ok {
		return e.Fault == binder.FaultTruncated || e.Fault == binder.FaultEmpty || e.Fault == binder.FaultRefused
	}
	return errors.Is(err, binder.ErrStepLimit) || errors.Is(err, requesttools.ErrSearchLimit)
}

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}
