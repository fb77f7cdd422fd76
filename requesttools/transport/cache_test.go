package transport_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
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
}

func (*embedder) Model() string { return "hashed words" }

func (e *embedder) Embed(_ context.Context, texts []string) ([][]float32, error) {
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

// A lateRanker returns its index at once, as a hybrid ranker does that finishes in the background.
type lateRanker struct {
	selector.Ranker
	open chan struct{}
}

type lateIndex struct {
	selector.Index
	open chan struct{}
}

func (r lateRanker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	index, err := r.Ranker.Index(ctx, docs)
	return lateIndex{index, r.open}, err
}

func (x lateIndex) Wait(context.Context) error {
	<-x.open
	return nil
}

// searchFor returns a request in which the model has just searched.
func searchFor(text string) string {
	return chat.request(manyTools(200), append([]string{chat.says("Hello.")}, chat.called("c1", "request_tools", operation(text), "?")...), "")
}

func TestASlowIndexIsWaitedForAndOutlivesAnImpatientRequest(t *testing.T) {
	slow := new(embedder)
	ranker := lateRanker{semantic.New(slow, &semantic.Options{Timeout: time.Hour}), make(chan struct{})}
	through, body := transport.New(&transport.Options{Ranker: ranker}), searchFor("umbrella")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := outgoing(through, post(t, nowhere+chat.path, body).WithContext(ctx)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("before the index is complete, the error is %v", err)
	}
	close(ranker.open)
	sent := testkit.Must(outgoing(through, post(t, nowhere+chat.path, body)))
	testkit.Equal(t, strings.Contains(sent, weather.name), true, "found by meaning")

	quick := new(embedder)
	testkit.Equal(t, testkit.Must(outgoing(withHybrid(quick), post(t, nowhere+chat.path, body))), sent, "the request of a replica")
	testkit.Equal(t, slow.texts.Load(), quick.texts.Load(), "texts embedded")
}

func TestAFailureOfTheRankerFailsTheRequestAndIsNotRemembered(t *testing.T) {
	e := new(embedder)
	through := withHybrid(e)
	// The first fails while it indexes, the second in a search, and the third in a preload.
	for _, body := range []string{searchFor("refund"), searchFor("umbrella"), chat.request(manyTools(200), []string{chat.says("An umbrella?")}, "")} {
		e.down.Store(true)
		if _, err := outgoing(through, post(t, nowhere+chat.path, body)); err == nil || !strings.Contains(err.Error(), "the embedder is down") {
			t.Errorf("error = %v", err)
		}
		e.down.Store(false)
		want := testkit.Must(outgoing(withHybrid(e), post(t, nowhere+chat.path, body)))
		testkit.Equal(t, testkit.Must(outgoing(through, post(t, nowhere+chat.path, body))), want, "the retry")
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

func TestOneClientsToolsNeverReachAnothersRequest(t *testing.T) {
	through := transport.New(nil)
	var clients sync.WaitGroup
	for client := range 8 {
		tools := manyTools(60)
		tools[1].description += fmt.Sprintf(" It is tenant%d's.", client)
		tools = append(tools, tool{name: fmt.Sprintf("tenant%d__refund_order", client), description: refund.description})
		history := append([]string{chat.says("Hello.")}, chat.called("c1", "request_tools", operation("refund an order"), "?")...)
		body := chat.request(tools, history, "")
		for range 4 {
			req := post(t, nowhere+chat.path, body)
			clients.Go(func() {
				sent, err := outgoing(through, req)
				if own := strings.Count(sent, fmt.Sprint("tenant", client)); err != nil || own == 0 || own != strings.Count(sent, "tenant") {
					t.Errorf("client %d sent %s, with the error %v", client, sent, err)
				}
			})
		}
	}
	clients.Wait()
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

func TestOnlyTheLatestListsStayIndexed(t *testing.T) {
	for name, c := range map[string]struct{ kept, padding int }{"by number": {256, 0}, "by size": {3, 16 << 20}} {
		var indexed atomic.Int64 // Each list has one tool, which is grouped once each time that it is indexed.
		through := transport.New(&transport.Options{Group: func(name string) (string, string) {
			indexed.Add(1)
			return "", name
		}})
		send := func(list int) int64 {
			body := fmt.Sprintf(`{"messages":[],"tools":[%s%s]}`, strings.Repeat(" ", c.padding), chat.toolJSON(tool{name: fmt.Sprint("t", list)}))
			before := indexed.Load()
			testkit.Must(outgoing(through, post(t, nowhere+chat.path, body)))
			return indexed.Load() - before
		}
		for list := range c.kept + 1 {
			send(list)
		}
		testkit.Equal(t, []int64{send(1), send(0)}, []int64{0, 1}, name+": how often the second list and the first are indexed again")
	}
}

func TestMessagesAreNotKeptInMemory(t *testing.T) {
	const lists, messageBytes = 16, 2 << 20
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // Pools let go only after the second.
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	through, before := transport.New(nil), heap()
	for i := range lists {
		history := append([]string{chat.says("Refund an order.")}, chat.called("c1", weather.name, "{}", strings.Repeat("x", messageBytes))...)
		testkit.Must(outgoing(through, post(t, nowhere+chat.path, chat.request(manyTools(40+i), history, ""))))
	}
	if kept := heap() - before; kept > lists*messageBytes/2 {
		t.Errorf("%d bytes are kept", kept)
	}
	runtime.KeepAlive(through)
}
