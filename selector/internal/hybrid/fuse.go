package hybrid

import (
	"context"
	"fmt"
	"math"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/confidence"
)

const (
	// meaningWeight is what a closeness of 1 is worth in the lexical ranker's points.
	meaningWeight = 20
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

// yardsticks are made-up tools that fill a catalog up to eight. Closeness is measured from the average tool,
// and the average of very few is mostly the one that is wanted.
var yardsticks = [...]string{
	"tune piano: Tune the strings of a piano.",
	"identify fossil: Name the species of a fossil.",
	"prune orchard: Plan the pruning of fruit trees.",
	"knit sweater: Work out a knitting pattern.",
	"fire kiln: Set the temperature of a pottery kiln.",
	"rig sailboat: List the ropes that a sail needs.",
	"blazon shield: Describe a coat of arms.",
}

func (x *index) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	lexical, err := x.lexical.Score(ctx, req)
	if err != nil {
		return selector.Assessment{}, err
	}
	cosines, err := x.cosines(ctx, req.Texts)
	if ctx.Err() != nil {
		return selector.Assessment{}, ctx.Err()
	}
	if err != nil {
		lexical.Degraded = fmt.Errorf("%s: searched by words alone: %w", x.Config.Name, err)
		return lexical, nil
	}
	return fuse(req, lexical, cosines), nil
}

// fuse adds closeness of meaning to the lexical scores in req. Neither is scaled to the best tool,
// which may be one that the caller cannot see.
func fuse(req *selector.Request, lexical selector.Assessment, closeness [][]float32) selector.Assessment {
	for t, row := range req.Scores {
		toCloseness(closeness[t])
		for doc, c := range closeness[t][:len(row)] {
			row[doc] += float32(meaningWeight * c)
		}
	}
	return selector.Assessment{
		Strength: func(text, doc int) selector.Strength {
			switch c := closeness[text][doc]; {
			case c >= strongCloseness:
				return selector.Strong
			case c >= fairCloseness && req.Scores[text][doc] == float32(meaningWeight*c):
				return selector.Fair // no word is shared, so none accounts for the closeness
			case c >= sharedCloseness:
				return max(selector.Fair, lexical.Strength(text, doc))
			}
			return lexical.Strength(text, doc)
		},
		Confidence: func(text, doc int) float64 {
			enough := evenCloseness + closenessPerSize*math.Log(float64(len(closeness[text]))/100)
			byWords := confidence.Evidence(lexical.Confidence(text, doc))
			return confidence.Of(float64(closeness[text][doc])/enough + wordsWeight*byWords)
		},
		Explain: func(doc int) []selector.Reason {
			reasons := lexical.Explain(doc)
			if c := closeness[0][doc]; c > 0 {
				reasons = append(reasons, selector.Reason{Field: "meaning", Score: float64(meaningWeight * c)})
			}
			return reasons
		},
	}
}

// toCloseness rescales cosines in place, so that 0 is an average tool and 1 is the same meaning.
// Models differ widely in the cosine that they give to unrelated texts.
func toCloseness(cosines []float32) {
	var sum float32
	for _, c := range cosines {
		sum += c
	}
	mean := sum / float32(max(len(cosines), 1))
	scale := 1 / max(1-mean, 0.01)
	for i, c := range cosines {
		cosines[i] = max(0, c-mean) * scale
	}
}
