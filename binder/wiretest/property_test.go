package wiretest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var seeds = flag.Int("seeds", 4, "how many random conversations to run on each wire and mode")

// TestRandomConversationsKeepTheInvariants plays each seed twice. The second
// time, tools are registered in reverse and the conversation is saved and
// loaded before every message, and the requests must be the same bytes.
func TestRandomConversationsKeepTheInvariants(t *testing.T) {
	for i, w := range slices.Concat(targets, demanding, allowing) {
		for seed := range *seeds {
			t.Run(fmt.Sprintf("%v/%s/seed %d", w, w.model, seed), func(t *testing.T) {
				t.Parallel()
				first, second := newAgent(t, w), newAgent(t, w)
				second.reverse, second.reloads = true, true
				for _, a := range []*agent{first, second} {
					newWorld(a, rand.New(rand.NewPCG(uint64(seed), uint64(i)))).run(16, seed%4 == 3)
				}
				if !t.Failed() {
					testkit.Equal(t, second.bodies(), first.bodies(), "requests")
				}
			})
		}
	}
}

// secret is a tool that the caller is never allowed to see.
const secret = "z"

var (
	toolNames = []string{"a", "b", "c"}
	// faults leave nothing of their reply.
	faults = []bindertest.Fault{
		bindertest.FaultRejected, bindertest.FaultRateLimit, bindertest.FaultServerError, bindertest.FaultCut, bindertest.FaultStreamError,
		bindertest.FaultMalformed, bindertest.FaultEmpty, bindertest.FaultRefusal, bindertest.FaultTokenLimit,
	}
)

// A world is a simple model of what the binder should do: a tool is due if it
// is wanted, in the catalog and visible, and a call runs if its tool is due.
type world struct {
	*agent
	rand           *rand.Rand
	wanted, hidden map[string]bool
	shown          map[string]bool // descriptions that were due at some request since the last compaction
	mustRun        []string
	counter        int

	requests []asked
}

// asked is what was true when a request arrived.
type asked struct {
	target
	breaks int // reported so far
	failed bool
	due    []string // descriptions
	shown  map[string]bool
}

func newWorld(a *agent, r *rand.Rand) *world {
	w := &world{agent: a, rand: r, wanted: map[string]bool{}, hidden: map[string]bool{secret: true}, shown: map[string]bool{}}
	a.publish()
	a.loop.Tools = binder.Tools{Catalog: &a.live, Policy: binder.Policy{
		Pinned: []string{"app/load"},
		Visible: func(context.Context) (catalog.Filter, error) {
			return func(e *catalog.Entry) bool { return !w.hidden[e.Name()] }, nil
		},
	}}
	return w
}

func pick[T any](w *world, from []T) T      { return from[w.rand.IntN(len(from))] }
func (w *world) chance(percent int) bool    { return w.rand.IntN(100) < percent }
func (w *world) available(name string) bool { return w.versions[name] > 0 && !w.hidden[name] }
func (w *world) due(name string) bool       { return w.wanted[name] && w.available(name) }
func (w *world) next() int                  { w.counter++; return w.counter }

func (w *world) run(turns int, moves bool) {
	for range turns {
		switch name := pick(w, toolNames); w.rand.IntN(10) {
		case 0, 1:
			w.versions[name] = w.next() + 1
			w.publish()
		case 2:
			delete(w.versions, name)
			w.publish()
		case 3:
			w.hidden[name] = !w.hidden[name]
		case 4:
			how := binder.Compaction{Keep: w.rand.IntN(7), Summary: pick(w, []string{"", "So far."})}
			before := len(w.conv.Messages())
			if w.conv.Compact(how); how.Summary != "" || len(w.conv.Messages()) != before {
				w.shown = map[string]bool{}
			}
		case 5:
			w.reload()
		case 6:
			if moves {
				w.moveTo(pick(w, slices.Concat(targets, demanding, allowing)))
			}
		}
		w.stream(w.chance(50))
		w.turn()
	}
	testkit.Equal(w.t, w.ran, w.mustRun, "calls that ran")
	w.checkRequests()
}

// turn sends a message, perhaps with a change, and resumes some failures.
func (w *world) turn() {
	before := maps.Clone(w.wanted)
	in := message()
	if name := pick(w, toolNames); w.chance(25) {
		in, w.wanted[name] = message("-"+name), false
	} else if w.available(name) && w.chance(40) {
		in, w.wanted[name] = message("+"+name), true
	}
	reply, err := w.play(w.reply, in)
	if reply.Steps == 0 {
		w.wanted = before // the message is taken back, and its changes with it
	}
	for err != nil {
		if _, typed := errors.AsType[*binder.ModelError](err); !typed || w.last().Fault == "" {
			w.t.Fatalf("%v: %v\n%s", w.target, err, w.last().Body)
		}
		if w.chance(50) {
			return
		}
		_, err = w.play(w.reply, binder.Input{})
	}
}

// reply plays the model, and works out what its calls should do.
func (w *world) reply(bindertest.Prompt) bindertest.Reply {
	declared := map[string]bool{}
	request := asked{target: w.target, breaks: len(w.breaks), failed: w.chance(15)}
	for _, name := range toolNames {
		if declared[name] = w.due(name); declared[name] {
			request.due = append(request.due, description(name, w.versions[name]))
			w.shown[description(name, w.versions[name])] = true
		}
	}
	request.shown = maps.Clone(w.shown)
	for _, name := range toolNames {
		if w.mode == binder.ModeAllowed && w.available(name) { // it is declared, though it may not be allowed
			request.shown[description(name, w.versions[name])] = true
		}
	}
	w.requests = append(w.requests, request)

	if request.failed {
		return failing(thinking(w.use(pick(w, toolNames), w.next())), pick(w, faults))
	}
	r := bindertest.Reply{Think: w.chance(50)}
	for w.chance(55) {
		r.Calls = append(r.Calls, w.randomCall(declared))
	}
	if r.Calls == nil || w.chance(20) {
		r.Text = "Well."
	}
	if w.chance(15) {
		r.Fault = pick(w, []bindertest.Fault{bindertest.FaultNoCallIDs, bindertest.FaultObjectArguments})
	}
	return r
}

func (w *world) randomCall(declared map[string]bool) bindertest.Call {
	name := pick(w, append(toolNames, secret))
	switch w.rand.IntN(8) {
	case 0, 1, 2:
		w.wanted[name] = w.wanted[name] || w.available(name)
		return load(name).Calls[0]
	case 3:
		w.wanted[name] = false
		return bindertest.Call{Name: "load", Arguments: `{"drop":"` + name + `"}`}
	case 4:
		return bindertest.Call{Name: name, Arguments: `{"n":"invalid"}`}
	}
	n := w.next()
	if declared[name] && w.due(name) {
		w.mustRun = append(w.mustRun, fmt.Sprintf("%s v%d %d", name, w.versions[name], n))
	}
	return w.call(name, n)
}

func (w *world) checkRequests() {
	all := w.server.Exchanges()
	answered := -1
	for i, x := range all {
		r := w.requests[i]
		if problem := r.check(x); problem != "" {
			w.t.Fatalf("request %d on %v %s:\n%s", i+1, r.target, problem, x.Body)
		}
		if answered >= 0 {
			previous, reported := all[answered], w.breaks[w.requests[answered].breaks:r.breaks]
			if len(reported) == 0 && (!repeats(previous, x) || !r.failed && !cached(previous, x)) {
				w.t.Fatalf("request %d lost the cache, and no event said why:\n%s\n%s", i+1, previous.Body, x.Body)
			}
			keeps := r.mode == binder.ModePositional || r.mode == binder.ModeDispatch
			if keeps && len(reported) > 0 && !slices.ContainsFunc(reported, func(b binder.BreakReason) bool { return b != binder.BreakTools }) {
				w.t.Fatalf("request %d on %v reports %q", i+1, r.target, reported)
			}
		}
		if !r.failed {
			answered = i
		}
	}
}

// check returns what is wrong with the request x, or "".
func (r asked) check(x bindertest.Exchange) string {
	body := string(x.Body)
	var callable []string
	for _, tool := range x.Prompt.Tools {
		if tool.Name != "load" && tool.Name != "call_tool" {
			callable = append(callable, tool.Description)
		}
	}
	for _, d := range r.due {
		if !slices.Contains(callable, d) && (r.mode != binder.ModeDispatch || !strings.Contains(body, d)) {
			return fmt.Sprintf("lacks the tool that %q", d)
		}
	}
	removes := r.mode == binder.ModeAppend || r.mode == binder.ModeAllowed || r.mode == binder.ModePositional && r.api == "anthropic"
	if removes && len(callable) != len(r.due) {
		return fmt.Sprintf("declares %q, and should declare %q", callable, r.due)
	}
	for _, rest := range strings.Split(body, "Does ")[1:] {
		if d, _, _ := strings.Cut(rest, "."); !r.shown["Does "+d+"."] {
			return fmt.Sprintf("shows the tool that does %q, which is hidden, unwanted or revoked", d)
		}
	}
	system := func(m bindertest.Message) bool { return m.Role == bindertest.RoleSystem && m.Text != "" }
	if x.Prompt.System != "Be brief." || slices.ContainsFunc(x.Prompt.Messages, system) {
		return "has system text that the app did not write"
	}
	if strings.Contains(body, searchOnlyTag) {
		return "has search-only data"
	}
	return ""
}
