// Package draft has a model write labelled cases for a catalog that has none yet. Start with [Run].
package draft

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// maxRequestBytes is the most that a drafted request may hold. A longer one is a model that has run on.
const maxRequestBytes = 1000

// Options say how to draft. Every field is required.
type Options struct {
	Model binder.Model
	// PerTool is how many requests to ask for, for each tool.
	PerTool int
	// Parallel is how many questions the model is asked at once.
	Parallel int
	// Progress is called after each question, one call at a time.
	Progress func(done, total int)
}

// A Report says what a run did.
type Report struct {
	// Cases is how many cases were written, and Tools for how many tools.
	Cases, Tools int
	// UpToDate is how many tools had drafts already, and have not changed since.
	UpToDate int
	// Failed has an error for each question that got no usable answer. The next run asks those again.
	Failed []error
	// Gone lists the tools that have drafts in the file, but are not in the catalog.
	Gone []string
}

// Run brings the drafts in the cases file at path up to date with the selector's catalog. It saves as it goes,
// also when it fails, so that the next run goes on from there. Lines that it did not write stay as they are.
func Run(ctx context.Context, path string, sel *selector.Selector, opts Options) (report Report, err error) {
	wire, err := opts.Model.Wire()
	if err != nil {
		return report, err
	}
	file, err := openCasesFile(path)
	if err != nil {
		return report, err
	}
	topics := slices.DeleteFunc(topicsOf(sel.Catalog()), func(t topic) bool {
		upToDate := file.isUpToDate(t)
		if upToDate && t.tool != nil {
			report.UpToDate++
		}
		return upToDate
	})
	report.Gone = file.gone(sel.Catalog())

	var mu sync.Mutex // guards file, report and done
	done := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(opts.Parallel)
	for _, t := range topics {
		group.Go(func() error {
			requests, err := ask(ctx, sel, t, opts)
			if err != nil && !concernsOneQuestion(err) {
				return fmt.Errorf("%s: %w", t.key, err)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			opts.Progress(done, len(topics))
			if err != nil {
				report.Failed = append(report.Failed, fmt.Errorf("%s: %w", t.key, err))
				return nil
			}
			if report.Cases += len(requests); t.tool != nil {
				report.Tools++
			}
			file.replace(t, requests, wire.Model)
			return file.saveNowAndThen()
		})
	}
	err = group.Wait()
	return report, errors.Join(err, file.save())
}

var errNoRequests = errors.New("the model's answer holds no JSON list of requests")

// concernsOneQuestion reports whether the other questions are still worth asking. They are not if the provider is down,
// or knows neither the key nor the model.
func concernsOneQuestion(err error) bool {
	if e, ok := errors.AsType[*binder.ModelError](err); ok {
		return e.Fault != binder.FaultUnavailable && e.Fault != binder.FaultStalled &&
			!slices.Contains([]int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusNotFound}, e.Status)
	}
	return errors.Is(err, errNoRequests)
}

// ask returns the model's requests for one topic.
func ask(ctx context.Context, sel *selector.Selector, t topic, opts Options) ([]string, error) {
	question, err := t.question(ctx, sel, opts.PerTool)
	if err != nil {
		return nil, err
	}
	loop := binder.Loop{Model: opts.Model, System: question.system}
	reply, err := loop.Run(ctx, new(binder.Conversation), question.data)
	if err != nil {
		return nil, err
	}
	requests := readRequests(reply.Text)
	if len(requests) == 0 {
		return nil, errNoRequests
	}
	// If every request quotes a name, that is probably a product's name, which users do write.
	if natural := slices.DeleteFunc(slices.Clone(requests), question.quotesAName); len(natural) > 0 {
		requests = natural
	}
	return requests[:min(len(requests), question.count)], nil
}

// readRequests returns the distinct requests in the first JSON list of strings in an answer. Models put prose or
// a code fence around the list.
func readRequests(answer string) (requests []string) {
	var list []string
	for found := false; !found; {
		start := strings.IndexByte(answer, '[')
		if start < 0 {
			return nil
		}
		list = nil
		found = json.NewDecoder(strings.NewReader(answer[start:])).Decode(&list) == nil
		answer = answer[start+1:]
	}
	for _, request := range list {
		request = strings.TrimSpace(plain.Line(request))
		if request != "" && len(request) <= maxRequestBytes && !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
	}
	return requests
}
