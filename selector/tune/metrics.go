package tune

import (
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/selector"
)

// Metrics are means over the cases that need a tool. All but BoundMean run from 0 to 1, and the first four are over the
// first five matches, bound or not. It is a plain value.
type Metrics struct {
	Cases int `json:"cases"`
	// Recall is the share of a case's tools that were found.
	Recall float64 `json:"recall"`
	// Hit is whether any of them was.
	Hit float64 `json:"hit"`
	// MRR is one over the rank of the first.
	MRR float64 `json:"mrr"`
	// NDCG is the discounted gain of their ranks, against the best possible.
	NDCG float64 `json:"ndcg"`
	// BoundRecall is the share that passed the cut-off, and so would reach the model.
	BoundRecall float64 `json:"bound_recall"`
	// BoundMean is the number of tools that passed it.
	BoundMean float64 `json:"bound_mean"`
}

// add adds one case to the sums, which average then turns into means. It returns the case's recall,
// and one over the rank of its first tool.
func (m *Metrics) add(c labelled, matches []selector.Match) (recall, reciprocalRank float64) {
	gain := func(i int) float64 { return 1 / math.Log2(float64(i+2)) }
	var found, bound, gained, ideal float64
	for i, want := range c.wanted {
		if i < top {
			ideal += gain(i)
		}
		if at := want.index(matches); at >= 0 {
			found, gained, reciprocalRank = found+1, gained+gain(at), max(reciprocalRank, 1/float64(at+1))
		}
		if slices.ContainsFunc(matches, func(m selector.Match) bool { return m.Bound && want.has(m.Tool) }) {
			bound++
		}
	}
	for _, match := range matches {
		if match.Bound {
			m.BoundMean++
		}
	}
	m.Hit += min(found, 1)
	m.NDCG += min(gained/ideal, 1) // One match may meet several needs.
	m.Cases++
	m.MRR += reciprocalRank
	recall = found / float64(len(c.Tools))
	m.Recall += recall
	m.BoundRecall += bound / float64(len(c.Tools))
	return recall, reciprocalRank
}

func (m *Metrics) average() {
	for _, sum := range []*float64{&m.Recall, &m.Hit, &m.MRR, &m.NDCG, &m.BoundRecall, &m.BoundMean} {
		*sum /= float64(max(m.Cases, 1))
	}
}

// PreloadMetrics say what preload would bind if each query were the first message of a conversation.
// It is a plain value.
type PreloadMetrics struct {
	// PreloadAll is the share of the cases that need a tool in which every needed tool is preloaded.
	// Those need no search.
	PreloadAll float64 `json:"preload_all"`
	// PreloadMean is the mean number of tools preloaded in the cases that need one.
	PreloadMean float64 `json:"preload_mean"`
	// NoToolCases counts the cases that need no tool. They count in no figure but FalsePreload.
	NoToolCases int `json:"no_tool_cases"`
	// FalsePreload is the share of those in which any tool is preloaded, or 0 if there are none.
	FalsePreload float64 `json:"false_preload"`
}

// add adds one case to the sums, which average then turns into means.
func (p *PreloadMetrics) add(c labelled, preloaded, needed int) {
	if c.needsNoTool() {
		p.NoToolCases++
		p.FalsePreload += float64(min(preloaded, 1))
		return
	}
	p.PreloadMean += float64(preloaded)
	if needed == len(c.Tools) {
		p.PreloadAll++
	}
}

// average takes the number of cases that need a tool.
func (p *PreloadMetrics) average(cases int) {
	p.PreloadAll /= float64(max(cases, 1))
	p.PreloadMean /= float64(max(cases, 1))
	p.FalsePreload /= float64(max(p.NoToolCases, 1))
}
