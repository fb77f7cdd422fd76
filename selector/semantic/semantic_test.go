package semantic_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	openai "github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/rankertest"
	"github.com/toolcrib/toolcrib/selector/semantic"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// standIn embeds a text as a bag of its words, and knows that umbrellas have to do with weather.
type standIn struct {
	model string

	mu      sync.Mutex
	batches [][]string
	fault   func(ctx context.Context, vectors [][]float32) ([][]float32, error)
}

func (e *standIn) Model() string { return e.model }

func (e *standIn) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	e.mu.Lock()
	e.batches = append(e.batches, slices.Clone(texts))
	fault := e.fault
	e.mu.Unlock()
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, 509)
		text = strings.ReplaceAll(strings.ToLower(text), "umbrella", "weather")
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 'a' || r > 'z' }) {
			vectors[i][crc32.ChecksumIEEE([]byte(word))%509]++
		}
	}
	if fault != nil {
		return fault(ctx, vectors)
	}
	return vectors, nil
}

// sent returns the texts that were embedded since the last call.
func (e *standIn) sent() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts := slices.Concat(e.batches...)
	e.batches = nil
	return texts
}

// filled is how many texts a catalog of three tools has embedded, with those that closeness is measured from.
const filled = 3 + 35

func index(t *testing.T, ranker selector.Ranker, mailDescription string) *selector.Selector {
	t.Helper()
	cat, err := catalog.NewBuilder().ImportJSON(fmt.Appendf(nil, `{"tools": [
		{"name": "forecast", "description": "Weather for a city."}, {"name": "mail", "description": %q},
		{"name": "zip", "description": "Compress files."}]}`, mailDescription), nil).Build()
	testkit.Check(t, err)
	s, err := selector.New(t.Context(), cat, &selector.Options{Ranker: ranker})
	testkit.Check(t, err)
	return s
}

// best returns the first match if it is bound.
func best(t *testing.T, s *selector.Selector, text string) (name string, degraded error) {
	t.Helper()
	result, err := s.Select(t.Context(), selector.Query{Text: text})
	testkit.Check(t, err)
	if len(result.Matches) > 0 && result.Matches[0].Bound {
		name = result.Matches[0].Tool.Name()
	}
	return name, result.Degraded
}

func wantMeaning(t *testing.T, s *selector.Selector) {
	t.Helper()
	if name, degraded := best(t, s, "umbrella"); name != "forecast" || degraded != nil {
		t.Errorf("found %q, degraded %v; want forecast, by its meaning", name, degraded)
	}
}

func TestKeepsTheRankerContract(t *testing.T) { rankertest.Run(t, semantic.New(&standIn{}, nil)) }

func TestAToolIsFoundByMeaningAlone(t *testing.T) {
	wantMeaning(t, index(t, semantic.New(&standIn{}, nil), "Send mail."))
}

func TestOnlyWhatChangedIsEmbeddedAgain(t *testing.T) {
	embedder, opts := &standIn{model: "one"}, &semantic.Options{CacheDir: t.TempDir()}
	inMemory := semantic.New(embedder, nil)
	for _, step := range []struct {
		what, description, model string
		ranker                   selector.Ranker
		want                     int
	}{
		{"a first build", "Send mail.", "one", inMemory, filled},
		{"one tool changed", "Send letters.", "one", inMemory, 1},
		{"a first build with a cache", "Send mail.", "one", semantic.New(embedder, opts), filled},
		{"a restart", "Send mail.", "one", semantic.New(embedder, opts), 0},
		{"a restart with one tool changed", "Send letters.", "one", semantic.New(embedder, opts), 1},
		{"another model", "Send mail.", "two", semantic.New(embedder, opts), filled},
	} {
		embedder.model = step.model
		s := index(t, step.ranker, step.description)
		if got := embedder.sent(); len(got) != step.want {
			t.Errorf("%s embedded %q; want %d texts", step.what, got, step.want)
		}
		wantMeaning(t, s)
		embedder.sent()
	}
}

func TestADamagedCacheIsMended(t *testing.T) {
	embedder, opts := &standIn{}, &semantic.Options{CacheDir: t.TempDir()}
	wantMeaning(t, index(t, semantic.New(embedder, opts), "Send mail."))
	files := int64(0)
	testkit.Check(t, filepath.WalkDir(opts.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		return os.Truncate(path, 100*(files-1))
	}))
	if files != filled {
		t.Errorf("the cache has %d files; want one for each tool and none for the operation", files)
	}
	for _, want := range []int{filled, 0} {
		embedder.sent()
		s := index(t, semantic.New(embedder, opts), "Send mail.")
		if got := embedder.sent(); len(got) != want {
			t.Errorf("embedded %q; want %d texts", got, want)
		}
		wantMeaning(t, s)
	}
}

func TestTextsStayWithinTheEndpointsLimits(t *testing.T) {
	embedder := &standIn{}
	s := index(t, semantic.New(embedder, &semantic.Options{BatchSize: 2, QueryPrefix: "q: ", ToolPrefix: "q: "}), strings.Repeat("天气 mail ", 5000))
	_, degraded := best(t, s, strings.Repeat("zip files; ", 1000))
	testkit.Check(t, degraded)
	for _, batch := range embedder.batches {
		if len(batch) > 2 || slices.ContainsFunc(batch, func(text string) bool { return len(text) > 1300 || !strings.HasPrefix(text, "q: ") }) {
			t.Errorf("a batch is too large or lacks its prefix: %.40q", batch)
		}
	}
}

func TestAFaultyEmbedderLeavesTheLexicalAnswer(t *testing.T) {
	type vectors = [][]float32
	for name, fault := range map[string]func(context.Context, vectors) (vectors, error){
		"fails":          func(context.Context, vectors) (vectors, error) { return nil, errors.New("down") },
		"hangs":          func(ctx context.Context, _ vectors) (vectors, error) { <-ctx.Done(); return nil, ctx.Err() },
		"drops a vector": func(_ context.Context, v vectors) (vectors, error) { return v[1:], nil },
		"changes size":   func(_ context.Context, v vectors) (vectors, error) { v[0] = v[0][:7]; return v, nil },
		"returns NaN":    func(_ context.Context, v vectors) (vectors, error) { v[0][0] = float32(math.NaN()); return v, nil },
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Bubble(t, func(t *testing.T) {
				embedder := &standIn{}
				healthy := index(t, semantic.New(embedder, nil), "Send mail.")
				embedder.fault = fault
				unembedded := index(t, semantic.New(embedder, nil), "Send mail.")
				for _, s := range []*selector.Selector{unembedded, healthy} {
					if name, degraded := best(t, s, "compress"); name != "zip" || degraded == nil {
						t.Errorf("found %q, degraded %v; want zip, and a report", name, degraded)
					}
				}

				time.Sleep(time.Hour) // in the bubble's time, for the attempt in the background to end
				embedder.mu.Lock()
				embedder.fault = nil
				embedder.mu.Unlock()
				wantMeaning(t, healthy)
				_, _ = best(t, unembedded, "compress") // starts another attempt
				synctest.Wait()
				wantMeaning(t, unembedded)
			})
		})
	}
}

func TestFaultyOptionsAreReported(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	testkit.Check(t, os.WriteFile(file, nil, 0o600))
	for want, ranker := range map[string]selector.Ranker{
		"embedder is nil": semantic.New(nil, nil),
		"negative":        semantic.New(&standIn{}, &semantic.Options{BatchSize: -1}),
		"cache folder":    semantic.New(&standIn{}, &semantic.Options{CacheDir: file}),
	} {
		if _, err := ranker.Index(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error that says %q", err, want)
		}
	}
}

func TestOpenAIPutsVectorsInTheOrderOfTheTexts(t *testing.T) {
	for data, want := range map[string][][]float32{
		`{"index": 1, "embedding": [2]}, {"index": 0, "embedding": [1]}`: {{1}, {2}},
		`{"embedding": [1]}, {"embedding": [2]}`:                         {{1}, {2}},
		`{"index": 1, "embedding": [2]}, {"index": 1, "embedding": [1]}`: nil,
		`{"index": 0, "embedding": [2]}, {"index": 2, "embedding": [1]}`: nil,
		`{"index": 0, "embedding": [2]}`:                                 nil,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var got openai.EmbeddingRequestStrings
			if err := json.NewDecoder(r.Body).Decode(&got); err != nil || r.URL.Path != "/embeddings" || got.Model != "m" || len(got.Input) != 2 {
				t.Errorf("%s was sent %+v (error %v)", r.URL.Path, got, err)
			}
			fmt.Fprintf(w, `{"data": [%s]}`, data)
		}))
		config := openai.DefaultConfig("")
		config.BaseURL = server.URL
		got, err := semantic.OpenAI(config, "m").Embed(t.Context(), []string{"a", "b"})
		server.Close()
		if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (want != nil) {
			t.Errorf("%s: error %v (-want +got):\n%s", data, err, diff)
		}
	}
}

func oneTool(t *testing.T, name, description string) *catalog.Catalog {
	t.Helper()
	cat, err := catalog.NewBuilder().Import("", catalog.Tool{Name: name, Description: description}).Build()
	testkit.Check(t, err)
	return cat
}

func TestALoneToolIsFoundByMeaningAndOnlyByItsOwn(t *testing.T) {
	// Some models give a high cosine to any two texts.
	for _, common := range []float32{0, 6} {
		embedder := &standIn{fault: func(_ context.Context, vectors [][]float32) ([][]float32, error) {
			for i, v := range vectors {
				var squares float64
				for _, x := range v {
					squares += float64(x * x)
				}
				vectors[i] = append(v, common/3*float32(math.Sqrt(squares)))
			}
			return vectors, nil
		}}
		s, err := selector.New(t.Context(), oneTool(t, "forecast", "Weather."), &selector.Options{Ranker: semantic.New(embedder, nil)})
		testkit.Check(t, err)
		both, err := s.With(t.Context(), oneTool(t, "zip", "Compress files."))
		testkit.Check(t, err)
		for _, s := range []*selector.Selector{s, both} {
			wantMeaning(t, s)
			if name, _ := best(t, s, "holiday"); name != "" {
				t.Errorf("an unrelated request bound %q", name)
			}
		}
	}
}

func TestACatalogOnOneSubjectIsPreloadedForThatSubject(t *testing.T) {
	builder := catalog.NewBuilder()
	for _, name := range strings.Fields("daily hourly weekly coastal alpine urban polar desert") {
		builder.Import("", catalog.Tool{Name: name, Description: "Weather."})
	}
	cat, err := builder.Build()
	testkit.Check(t, err)
	s, err := selector.New(t.Context(), cat, &selector.Options{Ranker: semantic.New(&standIn{}, nil)})
	testkit.Check(t, err)
	testkit.Check(t, s.Wait(t.Context()))
	for text, want := range map[string]bool{"umbrella": true, "holiday": false} {
		result, err := s.Select(t.Context(), selector.Query{Text: text})
		testkit.Check(t, err)
		if got := slices.ContainsFunc(result.Matches, func(m selector.Match) bool { return m.Confident }); got != want {
			t.Errorf("%q has a confident match: %t; want %t", text, got, want)
		}
	}
}

// heldUp returns an embedder that answers nothing until release is called.
func heldUp() (embedder *standIn, release func()) {
	gate := make(chan struct{})
	return &standIn{fault: func(ctx context.Context, vectors [][]float32) ([][]float32, error) {
		select {
		case <-gate:
			return vectors, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}, func() { close(gate) }
}

func TestIndexingLeavesASlowEmbedderToTheBackground(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		embedder, release := heldUp()
		start := time.Now() // in the bubble's time
		ctx, cancel := context.WithCancel(t.Context())
		s, err := index(t, semantic.New(embedder, nil), "Send mail.").With(ctx, oneTool(t, "own", "Print labels."))
		testkit.Check(t, err)
		cancel()
		name, degraded := best(t, s, "compress")
		if waited := time.Since(start); name != "zip" || degraded == nil || waited != 2*2*time.Second {
			t.Errorf("after %v found %q, degraded %v; want zip and a report, after one Timeout for each layer", waited, name, degraded)
		}
		if err := s.Wait(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("waiting with a cancelled context gave %v", err)
		}
		release()
		synctest.Wait()
		wantMeaning(t, s)
	})
}

func TestMeasuringWaitsForTheVectorsAndFailsWithoutThem(t *testing.T) {
	cases := []tune.Case{{Query: "umbrella", Tools: []string{"forecast"}}}
	for name, measure := range map[string]func(*testing.T, selector.Ranker) error{
		"Evaluate": func(t *testing.T, ranker selector.Ranker) error {
			_, err := tune.Evaluate(t.Context(), index(t, ranker, "Send mail."), cases, nil)
			return err
		},
		"Check": func(t *testing.T, ranker selector.Ranker) error {
			_, err := tune.Check(t.Context(), index(t, ranker, "Send mail."), nil)
			return err
		},
		"Tune": func(t *testing.T, ranker selector.Ranker) error {
			_, err := tune.Tune(t.Context(), oneTool(t, "forecast", "Weather."), cases, &tune.Options{Ranker: ranker})
			return err
		},
	} {
		testkit.Bubble(t, func(t *testing.T) {
			slow, release := heldUp()
			time.AfterFunc(30*time.Second, release)
			if err := measure(t, semantic.New(slow, nil)); err != nil {
				t.Errorf("%s with a slow embedder: %v", name, err)
			}
			stalled, _ := heldUp()
			if err := measure(t, semantic.New(stalled, nil)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s with a stalled embedder: %v", name, err)
			}
		})
	}
}

const testKey = "not/a-real-key"

// endpoint serves one vector for every text, unless refuse has answered.
func endpoint(t *testing.T, refuse func(http.ResponseWriter) bool) semantic.Embedder {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req openai.EmbeddingRequestStrings
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			t.Error(err)
		}
		if !refuse(w) {
			fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(slices.Repeat([]string{`{"embedding": [1]}`}, len(req.Input)), ","))
		}
	}))
	t.Cleanup(server.Close)
	config := openai.DefaultConfig(testKey)
	config.BaseURL = server.URL
	return semantic.OpenAI(config, "local")
}

func TestOpenAIRetriesARateLimit(t *testing.T) {
	var calls atomic.Int32
	vectors, err := endpoint(t, func(w http.ResponseWriter) bool {
		if calls.Add(1) > 1 {
			return false
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}).Embed(t.Context(), []string{"a"})
	if err != nil || len(vectors) != 1 || calls.Load() != 2 {
		t.Errorf("got %v and %v after %d calls", vectors, err, calls.Load())
	}
}

func TestAnEchoedKeyIsNotReported(t *testing.T) {
	for body, status := range map[string]int{
		`{"error": {"message": "bad key not\/a-real-key"}}`: http.StatusUnauthorized,
		"bad key a-real-key": http.StatusUnauthorized,
		`{"error": {"message": "no access for ` + testKey + `"}}`: http.StatusForbidden,
	} {
		embedder := endpoint(t, func(w http.ResponseWriter) bool { http.Error(w, body, status); return true })
		_, degraded := best(t, index(t, semantic.New(embedder, &semantic.Options{Timeout: time.Minute}), "Send mail."), "compress")
		if text := fmt.Sprint(degraded); strings.Contains(text, "real-key") || !strings.Contains(text, fmt.Sprint(status)) {
			t.Errorf("%s was reported as: %s", body, text)
		}
	}
}

func TestEndpointsWithOneModelNameShareNoVectors(t *testing.T) {
	opts := &semantic.Options{CacheDir: t.TempDir(), Timeout: time.Minute, BatchSize: filled}
	var calls atomic.Int32
	count := func(http.ResponseWriter) bool { calls.Add(1); return false }
	first, second := endpoint(t, count), endpoint(t, count)
	for _, embedder := range []semantic.Embedder{first, second, first} {
		index(t, semantic.New(embedder, opts), "Send mail.")
	}
	if calls.Load() != 2 {
		t.Errorf("%d calls; want one to each endpoint", calls.Load())
	}
}
