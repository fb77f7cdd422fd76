package semantic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/vectorcache"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

const (
	// maxTokens is a pessimistic bound on a text's tokens. Small models take 512, and their servers refuse more.
	maxTokens = 300
	// maxExamples is how many of a tool's example requests are embedded.
	maxExamples = 20
)

// textsOf returns what is embedded for a tool: its summary, and then its example requests.
func (r *ranker) textsOf(doc *selector.Document, splitter *words.Splitter) []string {
	spaced := func(field selector.Field) string { return splitter.Spaced(strings.Join(doc.Text[field], ", ")) }
	summary := strings.TrimSpace(spaced(selector.FieldName)+" "+spaced(selector.FieldAlias)) + ": " + strings.Join(doc.Text[selector.FieldDescription], " ")
	if tags := spaced(selector.FieldTag); tags != "" {
		summary = tags + ". " + summary
	}
	if parameters := spaced(selector.FieldParameter); parameters != "" {
		summary += " (" + parameters + ")"
	}
	texts := []string{r.ToolPrefix + shorten(summary)}
	examples := doc.Text[selector.FieldExample]
	for _, example := range examples[:min(len(examples), maxExamples)] {
		texts = append(texts, r.QueryPrefix+shorten(example))
	}
	return texts
}

// shorten cuts text to about maxTokens. It counts a third of a token for a plain letter, three for a Korean
// syllable, which some models spell out, and one for any other character.
func shorten(text string) string {
	thirds := 0
	for i, r := range text {
		switch {
		case r == ' ', 'a' <= r && r <= 'z':
			thirds++
		case unicode.Is(unicode.Hangul, r):
			thirds += 9
		default:
			thirds += 3
		}
		if thirds > 3*maxTokens {
			text = text[:i]
			break
		}
	}
	return strings.ToValidUTF8(text, " ")
}

// toolVectors returns one unit vector for each tool's texts: half its summary, and half its examples.
func (r *ranker) toolVectors(ctx context.Context, tools [][]string) ([][]float32, error) {
	byText, err := r.cachedVectors(ctx, slices.Concat(tools...))
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(tools))
	for i, texts := range tools {
		vectors[i] = byText[texts[0]]
		if examples := texts[1:]; len(examples) > 0 {
			sum := slices.Clone(vectors[i])
			for _, example := range examples {
				for j, v := range byText[example] {
					sum[j] += v / float32(math.Sqrt(float64(len(examples))))
				}
			}
			vectors[i] = unit(sum)
		}
	}
	return vectors, nil
}

// cachedVectors returns the vector of each text, and embeds only those that neither memory nor disk has.
// Each batch is kept as it arrives, so that a failure loses little.
func (r *ranker) cachedVectors(ctx context.Context, texts []string) (map[string][]float32, error) {
	disk, model := vectorcache.Dir(r.CacheDir), r.embedder.Model()
	byText := make(map[string][]float32, len(texts))
	var missing []string
	for _, text := range texts {
		if _, ok := byText[text]; ok {
			continue
		}
		key := vectorcache.KeyOf(model, text)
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
	for batch := range slices.Chunk(missing, r.BatchSize) {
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
			byText[text] = vectors[i]
			r.memory.Add(key, vectors[i])
			_ = disk.Put(key, vectors[i]) // a full disk only means embedding again after a restart
		}
	}
	for _, text := range texts {
		if err := r.sameLength(byText[texts[0]], byText[text]); err != nil {
			return nil, err
		}
	}
	return byText, nil
}

func (r *ranker) sameLength(a, b []float32) error {
	if len(a) != len(b) {
		return fmt.Errorf("model %q gave vectors of length %d and of length %d; if it has changed, rename it or empty the cache",
			r.embedder.Model(), len(a), len(b))
	}
	return nil
}

// embed returns a unit vector for each text, or an error if they take too long or make no sense.
func (r *ranker) embed(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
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
			if length := float64(dot(vector, vector)); len(vector) == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
				return nil, errors.New("got a vector that is empty or not finite")
			}
			if err := r.sameLength(got[0], vector); err != nil {
				return nil, err
			}
			vectors = append(vectors, unit(slices.Clone(vector)))
		}
	}
	return vectors, nil
}

// unit scales v to length 1 in place, unless it is all zeros.
func unit(v []float32) []float32 {
	if length := float32(math.Sqrt(float64(dot(v, v)))); length > 0 {
		for i := range v {
			v[i] /= length
		}
	}
	return v
}

// dot keeps four sums, so that each addition need not wait for the one before.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}
