package semantic_test

import (
	"cmp"
	"context"
	"os"
	"strings"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/selector/internal/labelled"
	"github.com/toolcrib/toolcrib/selector/internal/vectorcache"
	"github.com/toolcrib/toolcrib/selector/rankertest"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

// realModel returns the model at TOOLCRIB_EMBED_URL, or skips the test. TOOLCRIB_EMBED_MODEL may name it,
// and TOOLCRIB_EMBED_CACHE a folder that makes later runs quick.
func realModel(t *testing.T) semantic.Embedder {
	t.Helper()
	config := openai.DefaultConfig("")
	if config.BaseURL = os.Getenv("TOOLCRIB_EMBED_URL"); config.BaseURL == "" {
		t.Skip("set TOOLCRIB_EMBED_URL to run this test")
	}
	model := semantic.OpenAI(config, cmp.Or(os.Getenv("TOOLCRIB_EMBED_MODEL"), "all-MiniLM-L6-v2"))
	return recording{model, vectorcache.Dir(os.Getenv("TOOLCRIB_EMBED_CACHE"))}
}

// recording caches operations too, which the ranker does not.
type recording struct {
	semantic.Embedder
	dir vectorcache.Dir
}

func (r recording) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		if vector := r.dir.Get(vectorcache.KeyOf(r.Model(), text)); vector != nil {
			vectors = append(vectors, vector)
		}
	}
	if len(vectors) == len(texts) {
		return vectors, nil
	}
	vectors, err = r.Embedder.Embed(ctx, texts)
	for i := 0; i < len(vectors) && err == nil; i++ {
		err = r.dir.Put(vectorcache.KeyOf(r.Model(), texts[i]), vectors[i])
	}
	return vectors, err
}

func TestARealModelKeepsTheRankerContract(t *testing.T) {
	rankertest.Run(t, semantic.New(realModel(t), &semantic.Options{Timeout: time.Minute}))
}

func TestARealModelTakesLongTextInAnyScript(t *testing.T) {
	hybrid := semantic.New(realModel(t), &semantic.Options{Timeout: time.Minute})
	for _, phrase := range []string{"환율을 검색합니다 ", "查询天气预报", "Прогноз погоды ", "lähettää sähköpostiviestejä kayttajille ", "x9-Q_"} {
		long := strings.Repeat(phrase, 200)
		if _, degraded := best(t, index(t, hybrid, long), long); degraded != nil {
			t.Errorf("%s: %v", phrase, degraded)
		}
	}
}

func TestRecall(t *testing.T) {
	hybrid := semantic.New(realModel(t), &semantic.Options{Timeout: time.Minute})
	sets, mean := labelled.Sets(t), 0.0
	for _, set := range sets {
		t.Log("lexical, then hybrid:")
		lexical, got := set.Measure(t, nil).Recall, set.Measure(t, hybrid).Recall
		if mean += got / float64(len(sets)); got < lexical-1 {
			t.Errorf("%s: want at most a point below the lexical ranker", set.Name)
		}
	}
	t.Logf("mean hybrid recall@5 %.1f", mean)
}
