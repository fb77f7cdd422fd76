package selector_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/selector/internal/labelled"
)

func TestRecall(t *testing.T) {
	sets := labelled.Sets(t)
	var recall, small, lost, bound float64
	for _, set := range sets {
		q := set.Measure(t, nil)
		recall += q.Recall / float64(len(sets))
		if set.Catalog.Len() < 1000 {
			small, lost, bound = small+1, lost+q.Recall-q.BoundRecall, bound+q.Bound
		}
	}
	t.Logf("mean recall@5 %.1f; on the small sets the cut-off keeps %.2f tools and loses %.1f", recall, bound/small, lost/small)
	if recall < 88.5 || bound/small > 3.8 || lost/small > 1.5 {
		t.Error("want a recall of 88.5 or more, 3.8 tools or fewer and a loss of at most 1.5")
	}
}
