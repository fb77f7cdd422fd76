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
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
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
	target, err := opts.Model.Wire()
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

	d := &drafter{Options: opts, selector: sel, file: file, model: target.Model, report: &report, total: len(topics)}
	failed, err := d.askAll(ctx, topics, nil)
	if err == nil {
		failed, err = d.askAgain(ctx, failed)
	}
	for _, f := range failed {
		report.Failed = append(report.Failed, fmt.Errorf("%s: %w", f.key, f.err))
	}
	return report, errors.Join(err, file.save())
}

// A drafter asks the questions of one run.
type drafter struct {
	Options
	selector *selector.Selector
	model    string

	mu          sync.Mutex // guards what follows
	file        *casesFile
	report      *Report
	done, total int
}

// A failure is a topic that got no usable answer.
type failure struct {
	topic
	err error
}

// askAll drafts topics. Their questions show other tools too, from among those that mayShow picks.
func (d *drafter) askAll(ctx context.Context, topics []topic, mayShow catalog.Filter) (failed []failure, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(d.Parallel)
	for _, t := range topics {
		group.Go(func() error {
			requests, err := d.ask(ctx, t, mayShow)
			if err != nil && !concernsOneQuestion(err) {
				return fmt.Errorf("%s: %w", t.key, err)
			}
			d.mu.Lock()
			defer d.mu.Unlock()
			d.done++
			d.Progress(d.done, d.total)
			if err != nil {
				failed = append(failed, failure{t, err})
				return nil
			}
			if d.report.Cases += len(requests); t.tool != nil {
				d.report.Tools++
			}
			d.file.replace(t, requests, d.model)
			return d.file.saveNowAndThen()
		})
	}
	err := group.Wait()
	return failed, err
}

// askAgain repeats the questions that the provider refused, without showing one refused tool in another's question.
// Otherwise a single tool that a filter objects to would keep all that resemble it from being drafted.
func (d *drafter) askAgain(ctx context.Context, failed []failure) (stillFailed []failure, _ error) {
	var again []topic
	refused := map[*catalog.Entry]bool{}
	for _, f := range failed {
		if errors.Is(f.err, errNoRequests) {
			stillFailed = append(stillFailed, f)
		} else {
			again, refused[f.tool] = append(again, f.topic), true
		}
	}
	if len(again) < 2 {
		return failed, nil
	}
	d.total += len(again)
	failed, err := d.askAll(ctx, again, func(tool *catalog.Entry) bool { return !refused[tool] })
	return append(stillFailed, failed...), err
}

var errNoRequests = errors.New("the model's answer holds no JSON list of requests")

// concernsOneQuestion reports whether the other questions are still worth asking. They are not if the provider is down,
// or refuses the key, the model or a setting.
func concernsOneQuestion(err error) bool {
	if e, ok := errors.AsType[*binder.ModelError](err); ok {
		return e.Fault != binder.FaultUnavailable && e.Fault != binder.FaultStalled && e.Cause != wire.CauseOutside &&
			!slices.Contains([]int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusNotFound}, e.Status)
	}
	return errors.Is(err, errNoRequests)
}

// ask returns the model's requests for one topic.
func (d *drafter) ask(ctx context.Context, t topic, mayShow catalog.Filter) ([]string, error) {
	question, err := t.question(ctx, d.selector, d.PerTool, mayShow)
	if err != nil {
		return nil, err
	}
	loop := binder.Loop{Model: d.Model, System: question.system}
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
