package selector

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector/internal/message"
)

const (
	// offerBytes is how much of the end of a reply is read for what the assistant offered or asked.
	offerBytes = 240
	// answerBytes is the length of the longest message that is taken for a bare answer to that.
	answerBytes = 160
	// assentBytes is the length of a few words.
	assentBytes = 24
	// backgroundConfidence is what a match needs when the message has none of the user's own words.
	backgroundConfidence = 0.9
)

// Preload returns the tools to give the model unasked, before it reads the user's message in q.Text. The message may
// be of any length, and may need no tool. Only confident matches are bound, and [Result.Tools] never passes the budget.
//
// Call it before the other requests of a turn too, with no Text. It then asks no ranker, and returns the
// small sources that are in use.
func (s *Selector) Preload(ctx context.Context, q Query) (Result, error) {
	if err := checkSize("", q.Tags); err != nil {
		return Result{}, err
	}
	return s.with(ctx, q, (*search).preload)
}

func (s *search) preload(ctx context.Context) (Result, error) {
	if s.query.Text == "" {
		s.rows = s.rows[:0]
		return s.complete(Result{}, findings{}, true), nil
	}
	own, background := message.Read(s.query.Text)
	earlier, _ := message.Read(s.query.Context.Message)
	own = message.WithoutRepeats(own, earlier)
	if own == "" {
		return s.preloadForBackground(ctx, background)
	}

	result, found, err := s.findConfident(ctx, plain.Cut(own, MaxQueryBytes))
	if err != nil {
		return Result{}, err
	}
	// What comes before the last part may be notes, which would drown the request. And a bare answer leaves it to
	// the assistant's last words to say what the user wants.
	second := message.LastPart(message.Ending(own, MaxQueryBytes))
	if offer := message.Ending(s.query.Context.Reply, offerBytes); found.confidence() == 0 && answers(own, offer) {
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

// answers reports whether a message may be a bare answer to the end of a reply. If that asks no question, it must say
// more than "Done.", and the message little more than "yes".
func answers(text, offer string) bool {
	if strings.ContainsAny(offer, "?？؟") {
		return len(text) <= answerBytes
	}
	return len(offer) > assentBytes && len(text) <= assentBytes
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

// merge joins the findings for a whole message to those for the part that most likely holds the request. If the part
// calls for a tool, the whole adds only its best for each need, and its matches from the same source.
func (s *search) merge(whole, part findings) findings {
	best := slices.IndexFunc(part.picks, func(p pick) bool { return p.Bound })
	if best < 0 {
		return whole
	}
	source := s.traits(part.picks[best].doc).source
	all := slices.Concat(part.picks, slices.DeleteFunc(whole.picks, func(p pick) bool {
		return !p.leads && !p.named && s.traits(p.doc).source != source
	}))
	order := func(p pick) float32 {
		if !p.Bound {
			return 0
		}
		return p.share
	}
	slices.SortStableFunc(all, func(a, b pick) int { return cmp.Compare(order(b), order(a)) })
	merged, slots := findings{text: whole.text}, s.query.Limit
	picked := map[int]bool{}
	for _, p := range all {
		switch {
		case picked[p.doc]:
		case slots > 0:
			picked[p.doc] = true
			if merged.picks = append(merged.picks, p); !s.free(p.doc) {
				slots--
			}
		case p.Bound:
			merged.further = append(merged.further, hit{doc: p.doc, score: p.share})
		}
	}
	merged.further = append(merged.further, part.further...)
	for _, h := range whole.further {
		if s.traits(h.doc).source == source {
			merged.further = append(merged.further, h)
		}
	}
	merged.further = bestFurther(merged.further)
	return merged
}
