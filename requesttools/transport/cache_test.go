package transport_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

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

func TestMessagesAreNotKeptInMemory(t *testing.T) {
	const lists, messageBytes = 16, 2 << 20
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

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Pools let go only after the second.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// A lister sends lists of tools through one transport, and tells whether each had to be indexed.
type lister struct {
	*testing.T
	through *transport.Transport
	grouped atomic.Int64
}

func newLister(t *testing.T) *lister {
	l := &lister{T: t}
	l.through = transport.New(&transport.Options{Group: func(name string) (string, string) {
		l.grouped.Add(1)
		return "", name
	}})
	return l
}

func (l *lister) indexes(tools []tool) bool {
	before := l.grouped.Load()
	testkit.Must(outgoing(l.through, post(l, nowhere+chat.path, chat.request(tools, []string{chat.says("Hello.")}, ""))))
	return l.grouped.Load() > before
}

func TestListsHoldNoMoreMemoryThanTheLimit(t *testing.T) {
	const limit = 64 << 20
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int, first rune, letters int) string {
		var text strings.Builder
		for i := range 8 * n {
			if text.WriteRune(first + rune(random.IntN(letters))); i%8 == 7 {
				text.WriteByte(' ')
			}
		}
		return text.String()
	}
	const intricate = `{"type":"object","properties":{"a":{"$ref":"#/$defs/a"},"b":{"anyOf":[{"$ref":"#/$defs/a"},{"type":"null"}]}},` +
		`"$defs":{"a":{"type":"object","description":"%s","properties":{"c":{"type":"string","pattern":"^[a-z]{1,200}$"}}}}}`
	for name, c := range map[string]struct {
		tools int
		each  func() tool
	}{
		"tiny tools":        {1000, func() tool { return tool{schema: "{}"} }},
		"rare words":        {100, func() tool { return tool{description: words(100, 'a', 26)} }},
		"Chinese":           {100, func() tool { return tool{description: words(20, '一', 3000)} }},
		"common words":      {100, func() tool { return tool{description: strings.Repeat("Lists the \"open\" orders. ", 400)} }},
		"intricate schemas": {100, func() tool { return tool{schema: fmt.Sprintf(intricate, strings.Repeat("long ", 2000))} }},
	} {
		// Filling the cache with each shape would take long. So after three lists, the rest is filled with white
		// space, which costs exactly its length.
		l, before := newLister(t), heap()
		for list := range 3 {
			tools := make([]tool, c.tools)
			for i := range tools {
				tools[i] = c.each()
				tools[i].name = fmt.Sprintf("t%dx%d", list, i)
			}
			l.indexes(tools)
		}
		most := heap() - before
		for list := range 16 {
			body := fmt.Sprintf(`{"messages":[],"tools":[%s]}`, strings.Repeat(" ", limit/16-list))
			testkit.Must(outgoing(l.through, post(t, nowhere+chat.path, body)))
			most = max(most, heap()-before)
		}
		t.Logf("%s: %d MiB", name, most>>20)
		if most > limit+limit/32 {
			t.Errorf("%s: %d MiB are held", name, most>>20)
		}
		runtime.KeepAlive(l)
	}
}

func TestTheOldestListsMakeRoomAndTheLatestAlwaysStays(t *testing.T) {
	l := newLister(t)
	padded := func(name string, size int) []tool {
		return []tool{{name: name, schema: "{}" + strings.Repeat(" ", size)}}
	}
	a, b, c, huge := padded("a", 25<<20), padded("b", 25<<20), padded("c", 25<<20), padded("d", 64<<20-1000)
	var indexed []bool
	for _, list := range [][]tool{a, b, a, c, a, b, huge, huge} {
		indexed = append(indexed, l.indexes(list))
	}
	testkit.Equal(t, indexed, []bool{true, true, false, true, false, true, true, false}, "which were indexed")
}

func TestListsShareTheToolsThatTheyHaveInCommon(t *testing.T) {
	events := new(eventLog)
	through := transport.New(&transport.Options{OnEvent: events.add})
	for _, n := range []int{100, 101} {
		testkit.Must(outgoing(through, post(t, nowhere+chat.path, chat.request(manyTools(n), []string{chat.says(refund.description)}, ""))))
	}
	searches := eventsOf[requesttools.SearchEvent](events)
	testkit.Equal(t, searches[0].Matches[0].Tool == searches[1].Matches[0].Tool, true, "both found the very same entry")
}
