package hybrid

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
)

// memoSize is how many requests' vectors are kept under [RememberRequests].
const memoSize = 1 << 14

type memoKey struct{}

// A memoEntry names the texts of one request, for one ranker.
type memoEntry struct {
	ranker *ranker
	texts  string
}

// RememberRequests returns a context under which each request is embedded only once. It is for tuning, which puts
// the same cases to several indexes. A ranker itself remembers no request, since those may be private.
func RememberRequests(ctx context.Context) context.Context {
	if ctx.Value(memoKey{}) != nil {
		return ctx
	}
	memo, _ := lru.New[memoEntry, [][]float32](memoSize) // fails only for a size below 1
	return context.WithValue(ctx, memoKey{}, memo)
}

// embedRequest returns the vectors of a request's texts, which the caller must not change.
func (r *ranker) embedRequest(ctx context.Context, texts []string) ([][]float32, error) {
	memo, ok := ctx.Value(memoKey{}).(*lru.Cache[memoEntry, [][]float32])
	if !ok {
		return r.embed(ctx, texts, r.SearchTimeout)
	}
	entry := memoEntry{r, fmt.Sprintf("%q", texts)}
	if vectors, ok := memo.Get(entry); ok {
		return vectors, nil
	}
	vectors, err := r.embed(ctx, texts, r.SearchTimeout)
	if err == nil {
		memo.Add(entry, vectors)
	}
	return vectors, err
}
