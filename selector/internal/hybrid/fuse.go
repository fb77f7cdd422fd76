package hybrid

import (
	"context"
	"fmt"
	"math"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

const (
	// fairCloseness is enough to bind a tool that shares no word with the text.
	fairCloseness = 0.2
	// sharedCloseness is enough to bind one that shares a word, which by itself brings some closeness.
	sharedCloseness = 0.3
	// strongCloseness shows that a clause of prose states a need.
	strongCloseness = 0.5

	// evenCloseness is enough by itself to preload a tool from a catalog of 100.
	evenCloseness = 0.35
	// closenessPerSize is how much more it takes as the logarithm of that size grows,
	// since in a larger catalog some tool is close to any text.
	closenessPerSize = 0.04
	// wordsWeight is what the lexical ranker's evidence counts for beside that of meaning.
	wordsWeight = 0.4
)

func (x *index) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	lexical, err := x.lexical.Score(ctx, req)
	if err != nil {
		return selector.Assessment{}, err
	}
	if x.size == 0 {
		return lexical, nil
	}
	texts, err := x.compare(ctx, req.Texts)
	if ctx.Err() != nil {
		return selector.Assessment{}, ctx.Err()
	}
	if err != nil {
		lexical.Degraded = fmt.Errorf("%s: searched by words alone: %w", x.Config.Name, err)
		return lexical, nil
	}
	return fuse(req, lexical, texts), nil
}

// fuse adds closeness of meaning to the lexical scores in req. Neither is scaled to the best tool,
// which may be one that the caller cannot see.
func fuse(req *selector.Request, lexical selector.Assessment, texts []closeness) selector.Assessment {
	for t, row := range req.Scores {
		for doc := range row {
			row[doc] += texts[t].points(doc)
		}
	}
	return selector.Assessment{
		Strength: func(text, doc int) selector.Strength {
			switch c := texts[text].outright(doc); {
			case c >= strongCloseness:
				return selector.Strong
			case texts[text].gist != nil && max(c, texts[text].relative(doc)) >= fairCloseness:
				return selector.Fair // a word that two languages share is mostly chance
			case c >= fairCloseness && req.Scores[text][doc] == texts[text].points(doc):
				return selector.Fair // no word is shared, so none accounts for the closeness
			case c >= sharedCloseness:
				return max(selector.Fair, lexical.Strength(text, doc))
			}
			return lexical.Strength(text, doc)
		},
		Confidence: func(text, doc int) float64 {
			size := max(len(req.Scores[text]), minAveraged)
			enough := evenCloseness + closenessPerSize*math.Log(float64(size)/100)
			byWords := wordsWeight * scoring.Evidence(lexical.Confidence(text, doc))
			if texts[text].gist == nil {
				return scoring.Confidence(float64(texts[text].outright(doc))/enough + byWords)
			}
			byMeaning := float64(texts[text].unaided(doc)) / enough
			return scoring.Confidence(max(byMeaning/unaidedShare, byMeaning+byWords))
		},
		Deletes: func(text int) (deletes, sure bool) { return texts[text].deletes() },
		Explain: func(doc int) []selector.Reason {
			reasons := lexical.Explain(doc)
			if points := texts[0].points(doc); points > 0 {
				reasons = append(reasons, selector.Reason{Field: "meaning", Score: float64(points)})
			}
			return reasons
		},
	}
}
