package tune_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func TestALiftIsJudgedAtTheSelectorsOwnThreshold(t *testing.T) {
	const request, id = "refund the payment of my uncle", "billing/refund"
	sel := testkit.Must(selector.New(t.Context(), build(t, office()), &selector.Options{PreloadThreshold: 1}))
	now := testkit.Must(tune.Explain(t.Context(), sel, request, id))
	testkit.Equal(t, []bool{now.Rank == 1, now.Bound, now.Preloaded}, []bool{true, true, false})
	testkit.Equal(t, now.Unmatched, []string{"uncle"})
	testkit.Equal(t, len(testkit.Must(tune.Lifts(t.Context(), sel, request, id, nil))), 0) // No words can make it certain.
}

func TestLiftsAreTriedWithTheSelectorsOwnRanker(t *testing.T) {
	const request, id = "reimburse my uncle", "billing/refund"
	cat := build(t, office())
	lifts := testkit.Must(tune.Lifts(t.Context(), index(t, cat, nil), request, id, nil))
	if len(lifts) == 0 || !lifts[0].Then.Bound {
		t.Fatalf("got the lifts %+v; want one that binds the tool", lifts)
	}
	testkit.Equal(t, lifts[0].Add.Tags, []string{"reimburse", "uncle"})

	_, err := tune.Lifts(t.Context(), index(t, cat, unnamed{}), request, id, nil)
	testkit.Contains(t, fmt.Sprint(err), "Options.Ranker")
}

// unnamed is the lexical ranker without its name.
type unnamed struct{}

func (unnamed) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	index, err := selector.Lexical().Index(ctx, docs)
	return struct{ selector.Index }{index}, err
}
