package localrank_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
	"github.com/toolcrib/toolcrib/selector/internal/labelled"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

// The vectors go to the user's cache, so only the first run embeds the sets' 13,000 tools.
func TestRecall(t *testing.T) {
	ranker := localrank.New(&localrank.Options{ModelDir: encodertest.RealModel(t)})
	labelled.MeasureAll(t, ranker).Require(t, labelled.Quality{Recall: 89.8, BoundRecall: 89.3, Bound: 4.4, PreloadAll: 79.5, FalsePreload: 20})
}

func TestRecallOnTheWorkplaceSet(t *testing.T) {
	ranker := localrank.New(&localrank.Options{ModelDir: encodertest.RealModel(t), NoCache: true})
	labelled.Read(t, "../testdata/workplace").Measure(t, ranker).
		Require(t, labelled.Quality{Recall: 97, BoundRecall: 92, Bound: 3.5, PreloadAll: 82, FalsePreload: 25})
}
