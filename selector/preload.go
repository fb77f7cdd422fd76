package selector

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector/internal/message"
)

const (
	// offerBytes is how much of the end of a reply is read for what the assistant offered or asked.
	offerBytes = 240
	// answerBytes is the length of the longest message that is taken for a bare answer to that.
	answerBytes = 160
	// backgroundConfidence is what a match needs when the message has none of the user's own words.
	backgroundConfidence = 0.9
)

// Preload returns the tools to give the model unasked, before it reads the user's message in q.Text. The message may
// be of any length, and may need no tool. Only confident matches are bound, and [Result.Tools] never passes the budget.
//
// Call it before the other requests of a turn too, with no Text. It then asks no ranker, and returns the
// companions of the tools that have been called.
func (s *Selector) Preload(ctx context.Context, q Query) (Result, error) {
	return s.with(ctx, q, (*search).preload)
}

func (s *search) preload(ctx context.Context) (Result, error) {
	if s.query.Text == "" {
		return s.complete(Result{}, findings{}, true), nil
	}
	own, background := message.Read(s.query.Text)
	earlier, _ := message.Read(s.query.Context.Message)
	own = message.WithoutRepeats(plain.Cut(own, MaxQueryBytes), plain.Cut(earlier, MaxQueryBytes))
	if own == "" {
		return s.preloadForBackground(ctx, background)
	}

	result, found, err := s.findConfident(ctx, own)
	if err != nil {
		return Result{}, err
	}
	// What comes before the last paragraph may be notes, which would drown the request. And a bare answer leaves it to
	// the assistant's last words to say what the user wants.
	second := message.LastParagraph(own)
	if offer := message.Ending(s.query.Context.Reply, offerBytes); offer != "" && len(own) <= answerBytes && found.confidence() == 0 {
		second = offer
	}
	if second != "" {
		found = found.clone()
		more, moreFound, err := s.findConfident(ctx, second)
		if err != nil {
			return Result{}, err
		}
		result.Degraded, found = cmp.Or(result.Degraded, more.Degraded), s.merge(found, moreFound)
	}
	return s.complete(result, found, true), nil
}

// preloadForBackground binds at most one tool, which it must be very sure of and which must not change anything.
func (s *search) preloadForBackground(ctx context.Context, background string) (Result, error) {
	result, found, err := s.findConfident(ctx, plain.Cut(background, MaxQueryBytes))
	if err != nil {
		return Result{}, err
	}
	for i := range found.picks {
		p := &found.picks[i]
		p.Bound = p.Bound && i == 0 && p.Confidence >= backgroundConfidence && s.traits(p.doc).intent == words.Read
	}
	found.further = nil
	return s.complete(result, found, true), nil
}

// findConfident searches for a text, and binds only the confident matches.
func (s *search) findConfident(ctx context.Context, text string) (Result, findings, error) {
	result, found, err := s.find(ctx, text)
	for i := range found.picks {
		found.picks[i].Bound = found.picks[i].Confident
	}
	if err == nil && len(found.picks) > 0 {
		found.further = s.furtherMatches(found)
	}
	return result, found, err
}

// merge joins the findings for two readings of a message, the most confident first.
func (s *search) merge(a, b findings) findings {
	if b.confidence() == 0 {
		return a
	}
	if b.confidence() >= a.confidence() {
		a, b = b, a
	}
	// The surer reading has most of the slots, since the other's matches may be for the notes.
	for i := range b.picks {
		b.picks[i].leads = b.picks[i].leads && i == 0
	}
	all := slices.Concat(a.picks, b.picks)
	slices.SortStableFunc(all, func(x, y pick) int { return cmp.Compare(y.Confidence, x.Confidence) })
	merged, slots := findings{further: a.further, text: a.text}, s.query.Limit
	for _, p := range all {
		if slots > 0 && !slices.ContainsFunc(merged.picks, func(q pick) bool { return q.doc == p.doc }) {
			if merged.picks = append(merged.picks, p); !s.free(p.doc) {
				slots--
			}
		}
	}
	return merged
}
