package transport_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

// An embedder hashes words, and takes "umbrella" to mean "weather".
type embedder struct {
	texts atomic.Int64
	down  atomic.Bool
	// delay is how long each call takes, and busy how many are under way.
	delay atomic.Int64
	busy  atomic.Int64
}

func (*embedder) Model() string { return "hashed words" }

func (e *embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	e.busy.Add(1)
	defer e.busy.Add(-1)
	select {
	case <-time.After(time.Duration(e.delay.Load())):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.down.Load() {
		return nil, errors.New("the embedder is down")
	}
	e.texts.Add(int64(len(texts)))
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, 256)
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(text), "umbrella", "weather forecast")) {
			vectors[i][crc32.ChecksumIEEE([]byte(word))%256]++
		}
	}
	return vectors, nil
}

func withHybrid(e *embedder) *transport.Transport {
	return transport.New(&transport.Options{Ranker: semantic.New(e, &semantic.Options{Timeout: time.Hour})})
}

// searchFor returns a request in which the model has just searched.
func searchFor(text string) string {
	return chat.request(manyTools(200), append([]string{chat.says("Hello.")}, chat.called("c1", "request_tools", operation(text), "?")...), "")
}

// A rankedApp sends through a transport with a ranker, on the clock of package synctest.
type rankedApp struct {
	*testing.T
	through *transport.Transport
	events  *eventLog
}

func newRankedApp(t *testing.T, ranker selector.Ranker) rankedApp {
	events := new(eventLog)
	return rankedApp{t, transport.New(&transport.Options{Ranker: ranker, OnEvent: events.add}), events}
}

// send returns what goes out for body, and why the ranker was not used.
func (a rankedApp) send(ctx context.Context, body string) (sent string, degraded error) {
	sent = testkit.Must(outgoing(a.through, post(a, nowhere+chat.path, body).WithContext(ctx)))
	rewrites := eventsOf[transport.RewriteEvent](a.events)
	return sent, rewrites[len(rewrites)-1].Degraded
}

func TestWhileTheRankerIsDownSearchesGoByWordsAndAreNotRemembered(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		e := new(embedder)
		a := newRankedApp(t, semantic.New(e, nil))
		// The first fails while it indexes, the second in a search, and the third in a preload.
		for _, body := range []string{searchFor("refund"), searchFor("umbrella"), chat.request(manyTools(200), []string{chat.says("An umbrella?")}, "")} {
			e.down.Store(true)
			sent, degraded := a.send(t.Context(), body)
			testkit.Contains(t, degraded, "the embedder is down")
			testkit.Equal(t, sent, testkit.Must(outgoing(transport.New(nil), post(t, nowhere+chat.path, body))), "the request by words")

			e.down.Store(false)
			sent, degraded = a.send(t.Context(), body)
			testkit.Check(t, degraded)
			testkit.Equal(t, sent, testkit.Must(outgoing(withHybrid(e), post(t, nowhere+chat.path, body))), "the retry")
		}
		e.down.Store(true)
		sent, _ := a.send(t.Context(), searchFor("umbrella"))
		testkit.Contains(t, sent, weather.name) // What was found by meaning stays found.
	})
}

func TestARankerThatHangsDelaysARequestOnlyOnce(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		e := new(embedder)
		a := newRankedApp(t, semantic.New(e, nil))
		_, _ = a.send(t.Context(), searchFor("refund"))
		e.delay.Store(int64(time.Hour))
		var history []string
		for i := range 20 {
			history = append(history, chat.called(fmt.Sprint("c", i), "request_tools", operation(fmt.Sprint("invoice ", i)), "?")...)
		}
		begun := time.Now()
		_, degraded := a.send(t.Context(), chat.request(manyTools(200), history, ""))
		testkit.Equal(t, errors.Is(degraded, context.DeadlineExceeded), true, "degraded")
		testkit.Equal(t, time.Since(begun), 2*time.Second, "the wait")
	})
}

func TestASlowIndexIsFinishedForLaterRequests(t *testing.T) {
	for limit, wait := range map[time.Duration]time.Duration{time.Hour: 15 * time.Second, 8 * time.Second: 4 * time.Second} {
		testkit.Bubble(t, func(t *testing.T) {
			e := new(embedder)
			e.delay.Store(int64(30 * time.Second))
			a, begun := newRankedApp(t, semantic.New(e, nil)), time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			_, degraded := a.send(ctx, searchFor("umbrella"))
			cancel()
			testkit.Contains(t, degraded, "still being indexed")
			testkit.Equal(t, time.Since(begun), wait, "the wait")

			time.Sleep(time.Hour)
			e.delay.Store(0)
			sent, _ := a.send(t.Context(), searchFor("umbrella"))
			testkit.Contains(t, sent, weather.name)
		})
	}
}

func TestIndexingStopsWithTheLastRequestThatIsAbandoned(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		e := new(embedder)
		e.delay.Store(int64(time.Minute - time.Second))
		a := newRankedApp(t, semantic.New(e, nil))
		var abandon []context.CancelFunc
		for range 2 {
			ctx, cancel := context.WithCancel(t.Context())
			abandon = append(abandon, cancel)
			go func() {
				_, err := outgoing(a.through, post(t, nowhere+chat.path, searchFor("umbrella")).WithContext(ctx))
				testkit.Equal(t, errors.Is(err, context.Canceled), true, "cancelled")
			}()
		}
		time.Sleep(5 * time.Second) // By now the ranker goes on in the background.
		for i, cancel := range abandon {
			cancel()
			synctest.Wait()
			testkit.Equal(t, e.busy.Load(), int64(1-i), "calls to the embedder under way")
		}
		e.delay.Store(0)
		sent, _ := a.send(t.Context(), searchFor("umbrella"))
		testkit.Contains(t, sent, weather.name)
	})
}

// A buggyRanker panics while it indexes, or else in each search.
type buggyRanker struct{ indexes bool }

type buggyIndex struct{ selector.Index }

func (r buggyRanker) Index(context.Context, []selector.Document) (selector.Index, error) {
	if !r.indexes {
		panic("a bug")
	}
	return buggyIndex{}, nil
}

func (buggyIndex) Score(context.Context, *selector.Request) (selector.Assessment, error) {
	panic("a bug")
}

func TestARankerThatPanicsCostsNoRequest(t *testing.T) {
	for _, indexes := range []bool{false, true} {
		testkit.Bubble(t, func(t *testing.T) {
			sent, degraded := newRankedApp(t, buggyRanker{indexes}).send(t.Context(), searchFor("refund an order"))
			testkit.Contains(t, degraded, "a bug")
			testkit.Contains(t, sent, refund.name)
		})
	}
}

func TestALongHistoryCostsNoRepeatedEmbedding(t *testing.T) {
	e := new(embedder)
	through, tools := withHybrid(e), manyTools(200)
	var history []string
	var indexed int64
	for i := range 20 {
		history = append(history, chat.says(fmt.Sprint("question ", i)))
		history = append(history, chat.called(fmt.Sprint("c", i), "request_tools", operation(fmt.Sprint("invoice ", i)), "?")...)
		testkit.Must(outgoing(through, post(t, nowhere+chat.path, chat.request(tools, history, ""))))
		if i == 0 {
			indexed = e.texts.Load()
		}
		testkit.Equal(t, e.texts.Load()-indexed, int64(2*i), "texts embedded since the first request")
	}
}

func TestARequestThatPassesThroughNeedsNoRanker(t *testing.T) {
	hello := []string{chat.says("Hello.")}
	withDiscovery := testkit.Must(outgoing(transport.New(&transport.Options{Pinned: []string{"site0/*"}}), post(t, nowhere+chat.path, chat.request(manyTools(200), hello, ""))))
	e := new(embedder)
	e.down.Store(true)
	for _, body := range []string{chat.request(manyTools(8), hello, ""), withDiscovery} {
		testkit.Equal(t, testkit.Must(outgoing(withHybrid(e), post(t, nowhere+chat.path, body))), body, "body")
	}
}
