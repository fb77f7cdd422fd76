package selector

import "context"

// Ranker scores tools against text, and does nothing else: visibility, tags, exact names, the cut-off and
// the order of ties belong to the [Selector]. Package rankertest checks an implementation.
// A Ranker must be safe for concurrent use.
type Ranker interface {
	// Index prepares to score docs, which may be empty.
	Index(ctx context.Context, docs []Document) (Index, error)
}

// Index is a set of documents that is ready to be scored, numbered from zero in the order given.
// It must be safe for concurrent use, and never changes once it is complete. One that is completed in the
// background reports [Assessment].Degraded until then, and has a method Wait(context.Context) error for
// [Selector.Wait] to call.
//
// One that has a method Name() string can be given a preload threshold by tuning, which keeps it under that name.
// Rankers whose confidences differ must not share a name.
type Index interface {
	// Score fills in req.Scores. The same request must get the same scores.
	Score(ctx context.Context, req *Request) (Assessment, error)

	// Extend returns an index of the receiver's documents followed by docs, whose scores are on one scale.
	// Its cost depends on docs, not on the size of the receiver.
	Extend(ctx context.Context, docs []Document) (Index, error)
}

// Request is one search as an [Index] sees it. Its memory is reused when the search ends.
// It is not safe for concurrent use.
type Request struct {
	// Texts holds the whole operation and then, if it has several, up to 16 clauses, which between them hold all
	// of its words. It is plain text, never query syntax.
	Texts []string
	// Scores[t][d] is where the score of document d for Texts[t] goes. It starts at zero, which means no
	// match. Higher is better, and twice the score should mean twice the evidence.
	Scores [][]float32

	lexical *lexicalSearch
}

// Assessment is what an [Index] knows about a search beyond the scores. The zero value is valid.
// It is good until the search ends, and is not safe for concurrent use.
type Assessment struct {
	// Strength says how well a document matches Texts[text] on its own merits, whatever the others scored.
	// It is asked only about the best few. If it is nil, every match is [Fair].
	Strength func(text, doc int) Strength
	// Confidence says, from 0 to 1, how sure it is that Texts[text] calls for a document, where the text may be
	// small talk. At 0.5 it is worth binding the tool unasked. It is asked only about the best few.
	// If it is nil, a [Strong] match has 0.9 and any other has 0.
	Confidence func(text, doc int) float64
	// Deletes says whether Texts[text] asks for something to be deleted or cancelled, if the ranker can tell.
	// It is asked only about a text with no English verb that says so. It may be nil.
	Deletes func(text int) (deletes, sure bool)
	// Explain lists what makes up a document's score for the whole operation. It may be nil.
	Explain func(doc int) []Reason
	// Degraded is why the scores come from a fallback, if they do.
	Degraded error
}

// Strength is how well a tool matches on its own merits. The best of several poor matches is still poor.
type Strength uint8

// The strengths, in rising order.
const (
	Weak   Strength = iota // named, but never bound
	Fair                   // bound if it scores near the best
	Strong                 // also shows that a clause of prose states a need
)
