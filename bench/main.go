// Bench measures toolcrib against sending every tool, and against its peers. It prints Markdown tables, which
// docs/benchmarks.md explains.
//
//	go -C bench run .                                   tokens and cache, simulated; needs no key or data
//	go -C bench run . -data DIR -hybrid                 the same, with real catalogs and the hybrid ranker
//	go -C bench run . selection -sets DIR               recall and time of each ranker
//	go -C bench run . live -url URL -model NAME         tool choice with a real model
//	go -C bench run . live-tasks -url URL -model NAME   whole tasks with a real model, alone and behind proxies
//	go -C bench run . live-cache -url URL -model NAME   cached tokens, as a real server counts them
//	go -C bench run . serve-list -mcp FILE              tokens of MCP servers' tool lists, alone and behind ours
//
// Relative paths start from bench/. Each command lists its flags with -h.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
)

func main() {
	if err := command(context.Background(), os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

const otherCommands = "the other commands are selection, live, live-tasks, live-cache and serve-list"

func command(ctx context.Context, args []string, out, log io.Writer) error {
	if len(args) > 0 {
		switch args[0] {
		case "selection":
			return selection(ctx, args[1:], out, log)
		case "live":
			return live(ctx, args[1:], out, log)
		case "live-tasks":
			return liveTasks(ctx, args[1:], out, log)
		case "serve-list":
			return serveList(ctx, args[1:], out, log)
		case "live-cache":
			return liveCache(ctx, args[1:], out, log)
		}
	}
	return offline(ctx, args, out, log)
}

func newFlags(name string, log io.Writer) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(log)
	return flags
}

func parse(flags *flag.FlagSet, args []string) error {
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; %s", flags.Arg(0), otherCommands)
	}
	return err
}

// offline prints the simulated tables. They are the same on every run.
func offline(ctx context.Context, args []string, out, log io.Writer) error {
	flags := newFlags("bench ("+otherCommands+")", log)
	data := flags.String("data", "", "a `folder` with catalogs/github.json and data/azure-mcp/, to add those real catalogs")
	withHybrid := flags.Bool("hybrid", false, "add the hybrid ranker with preload, which downloads its model once")
	svg := flags.String("svg", "", "write the chart to this `file`")
	if err := parse(flags, args); err != nil {
		return err
	}
	workloads, sweeps, err := offlineInputs(*data)
	if err != nil {
		return err
	}
	var more []arm
	if *withHybrid {
		more = append(more, hybrid)
	}
	s := newSimulator()
	all, err := s.compareAll(ctx, workloads, more...)
	if err != nil {
		return err
	}
	article, others := all[:len(articleSizes)], all[len(articleSizes):]
	if *svg != "" {
		if err := os.WriteFile(*svg, []byte(chart(article)), 0o644); err != nil {
			return err
		}
	}
	at64 := article[slices.Index(articleSizes, 64)]
	fmt.Fprintln(out, "Simulated: the real adapters, local servers, a scripted model and o200k tokens.")
	printTokens(out, all)
	printMisses(out, append([]comparison{at64}, others...))
	printPreload(out, append([]comparison{at64}, others...))
	if err := s.printWires(ctx, out, at64.workload); err != nil {
		return err
	}
	if err := s.printCrossover(ctx, out, sweeps); err != nil {
		return err
	}
	if err := s.printCache(ctx, out); err != nil {
		return err
	}
	return s.printAgainstCached(ctx, out)
}

// offlineInputs returns the article's workloads first, and those from the data folder, if there is one, last.
func offlineInputs(data string) ([]workload, []sweep, error) {
	workloads, err := articleWorkloads(articleSizes, articlePrompts)
	if err != nil {
		return nil, nil, err
	}
	heldOut, err := articleWorkload(64, heldOutPrompts)
	if err != nil {
		return nil, nil, err
	}
	heldOut.name = "held-out"
	small, err := articleSweep()
	workloads, sweeps := append(workloads, heldOut), []sweep{small}
	if err != nil || data == "" {
		return workloads, sweeps, err
	}
	catalogs, err := realWorkloads(data)
	if err != nil {
		return nil, nil, err
	}
	for _, w := range catalogs {
		drawn, err := realSweep(w)
		if err != nil {
			return nil, nil, err
		}
		workloads, sweeps = append(workloads, w), append(sweeps, drawn)
	}
	return workloads, sweeps, nil
}
