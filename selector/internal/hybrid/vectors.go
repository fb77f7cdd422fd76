package hybrid

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
	"github.com/toolcrib/toolcrib/selector/internal/vectorcache"
)

// toolVectors returns one unit vector for each tool's texts: half its summary, and half its examples.
// It also returns the landmarks, if the model is multilingual.
func (r *ranker) toolVectors(ctx context.Context, tools [][]string) (*kernel.Matrix, *landmarks, error) {
	if len(tools) == 0 {
		return kernel.NewMatrix(0, 0), nil, nil
	}
	byText, err := r.cachedVectors(ctx, append(slices.Concat(tools...), r.landmarkTexts()...))
	if err != nil {
		return nil, nil, err
	}
	vectors := kernel.NewMatrix(len(tools), len(byText[tools[0][0]]))
	var row kernel.Rows
	row.Resize(1, vectors.Width())
	for i, texts := range tools {
		sum, examples := row.Row(0), texts[1:]
		copy(sum, byText[texts[0]])
		for _, example := range examples {
			for j, v := range byText[example] {
				sum[j] += v / float32(math.Sqrt(float64(len(examples))))
			}
		}
		unit(sum)
		vectors.Set(i, &row)
	}
	return vectors, r.landmarksFrom(byText), nil
}

// cachedVectors returns the vector of each text, and embeds only those that neither memory nor disk has.
// Each batch is kept as it arrives, so that a failure loses little.
func (r *ranker) cachedVectors(ctx context.Context, texts []string) (map[string][]float32, error) {
	disk, model := vectorcache.Dir(r.CacheDir), r.embedder.Model()
	byText := make(map[string][]float32, len(texts))
	var missing []string
	var inUse, added []vectorcache.Key
	defer func() { disk.Prune(r.CacheBytes, added, inUse) }()
	for _, text := range texts {
		if _, ok := byText[text]; ok {
			continue
		}
		key := vectorcache.KeyOf(model, text)
		inUse = append(inUse, key)
		vector, ok := r.memory.Get(key)
		if !ok {
			vector = disk.Get(key)
		}
		if byText[text] = vector; vector == nil {
			missing = append(missing, text)
		} else if !ok {
			r.memory.Add(key, vector)
		}
	}
	done := 0
	for batch := range slices.Chunk(missing, r.BatchSize) {
		done += len(batch)
		// Another version of the catalog may have been embedding the same texts meanwhile.
		batch = slices.DeleteFunc(batch, func(text string) (ok bool) {
			byText[text], ok = r.memory.Get(vectorcache.KeyOf(model, text))
			return ok
		})
		vectors, err := r.embed(ctx, batch, r.BatchTimeout)
		if err != nil {
			return nil, err
		}
		for i, text := range batch {
			key := vectorcache.KeyOf(model, text)
			byText[text], added = vectors[i], append(added, key)
			r.memory.Add(key, vectors[i])
			_ = disk.Put(key, vectors[i]) // a full disk only means embedding again after a restart
		}
		if r.Progress != nil {
			r.Progress(done, len(missing))
		}
	}
	for _, text := range texts {
		if err := r.sameLength(len(byText[texts[0]]), len(byText[text])); err != nil {
			return nil, err
		}
	}
	return byText, nil
}

func (r *ranker) sameLength(a, b int) error {
	if a != b {
		return fmt.Errorf("model %q gave vectors of length %d and of length %d; if it has changed, rename it or empty the cache",
			r.embedder.Model(), a, b)
	}
	return nil
}

// embed returns a unit vector for each text, or an error if they take too long or make no sense.
func (r *ranker) embed(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, r.BatchSize) {
		got, err := r.embedder.Embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		if len(got) != len(batch) {
			return nil, fmt.Errorf("got %d vectors for %d texts", len(got), len(batch))
		}
		for _, vector := range got {
			if length := lengthOf(vector); len(vector) == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
				return nil, errors.New("got a vector that is empty or not finite")
			}
			if err := r.sameLength(len(got[0]), len(vector)); err != nil {
				return nil, err
			}
			vectors = append(vectors, unit(slices.Clone(vector)))
		}
	}
	return vectors, nil
}

// unit scales v to length 1 in place, unless it is all zeros.
func unit(v []float32) []float32 {
	if length := float32(lengthOf(v)); length > 0 {
		for i := range v {
			v[i] /= length
		}
	}
	return v
}

func lengthOf(v []float32) float64 {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x) // the product is exact, so every processor gets the same sum
	}
	return math.Sqrt(squares)
}
