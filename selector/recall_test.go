package selector_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/selector/internal/labelled"
)

func TestRecall(t *testing.T) {
	labelled.MeasureAll(t, nil).Require(t, labelled.Quality{Recall: 86.2, BoundRecall: 85.4, Bound: 4.1, PreloadAll: 70.5, FalsePreload: 20})
}

// The workplace set is model-written and model-labelled. It guards quality where the public sets are not at hand.
// The figures leave room for one case to go wrong.
func TestRecallOnTheWorkplaceSet(t *testing.T) {
	labelled.Read(t, "testdata/workplace").Measure(t, nil).
		Require(t, labelled.Quality{Recall: 91, BoundRecall: 86.5, Bound: 2.5, PreloadAll: 51, FalsePreload: 17})
}
