package hybrid

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
)

// The lexical ranker and the selector read English: its filler words, its stock replies and its verbs. For other
// languages a multilingual model stands in for them. It puts a text near its translation, so a few phrases in English
// serve as landmarks for every language that it knows.
var (
	smallTalk = []string{
		"Hi there, nice to meet you.", "Thank you, that is all for now.", "Okay, that sounds good to me.", "I am not feeling so well lately.",
		"What do you think about that?", "Can you explain why that is?", "Make up a funny story.", "What are you able to do?",
	}
	reading  = []string{"show", "list", "read", "what, which, when", "Show me the list.", "Which ones do I have?"}
	writing  = []string{"create", "add", "set", "change", "Add a new one.", "Set it up."}
	deleting = []string{"delete", "remove", "cancel", "turn off", "Delete it.", "Cancel that."}

	// translations are those of the first yardsticks. They show whether a model is multilingual.
	translations = []string{"给钢琴调音：调整钢琴的琴弦。", "Определить окаменелость: назвать вид ископаемого."}
)

const (
	// translatedCloseness is how near a multilingual model puts a translation, at the least.
	translatedCloseness = 0.3
	// smallTalkWeight is how much a text's closeness to small talk takes off its closeness to a tool.
	smallTalkWeight = 0.3
	// unaidedShare is the share of the usual closeness that is enough where no word can add to it.
	unaidedShare = 0.49
	// A text asks to keep things if it leans to deleting by less than keepingLean, and to delete from deletingLean on.
	keepingLean, deletingLean = 0.01, 0.08
)

// landmarks are the vectors of those phrases. They never change.
type landmarks struct {
	smallTalk, reading, writing, deleting [][]float32
}

// landmarkTexts returns what must be embedded for [ranker.landmarksFrom], besides the yardsticks.
func (r *ranker) landmarkTexts() []string {
	texts := slices.Concat(smallTalk, reading, writing, deleting, translations)
	for i := range texts {
		texts[i] = r.QueryPrefix + texts[i]
	}
	return texts
}

// landmarksFrom returns nil for a model that is not multilingual.
func (r *ranker) landmarksFrom(byText map[string][]float32) *landmarks {
	vectors := func(prefix string, texts []string) (found [][]float32) {
		for _, text := range texts {
			found = append(found, byText[prefix+text])
		}
		return found
	}
	originals := vectors(r.ToolPrefix, yardsticks[:])
	for i, translation := range vectors(r.QueryPrefix, translations) {
		cosines := cosinesWith(translation, originals)
		if scaleFrom(cosines[len(translations):]).of(cosines[i]) < translatedCloseness {
			return nil
		}
	}
	return &landmarks{
		smallTalk: vectors(r.QueryPrefix, smallTalk),
		reading:   vectors(r.QueryPrefix, reading), writing: vectors(r.QueryPrefix, writing), deleting: vectors(r.QueryPrefix, deleting),
	}
}

// A gist is what the landmarks show of a text that words cannot speak for.
type gist struct {
	smallTalk float32 // the cosine of the nearest small talk
	lean      float32 // how much greater its cosine is with deleting than with reading or writing
}

func (l *landmarks) gistOf(text []float32) *gist {
	near := func(phrases [][]float32) float32 { return scaleFrom(cosinesWith(text, phrases)).zero }
	return &gist{
		smallTalk: slices.Max(cosinesWith(text, l.smallTalk)),
		lean:      near(l.deleting) - max(near(l.reading), near(l.writing)),
	}
}

// unaided is the closeness by which a tool is preloaded for a text that has a gist. A tool must stand out both from
// unrelated ones and from the catalog, and be more than what any chat is near to.
func (c *closeness) unaided(doc int) float32 {
	return max(0, (c.outright(doc)+c.relative(doc))/2-float32(smallTalkWeight*c.unrelated.of(c.gist.smallTalk)))
}

// deletes is [selector.Assessment].Deletes for one text.
func (c *closeness) deletes() (deletes, sure bool) {
	if c.gist == nil {
		return false, false
	}
	lean := c.gist.lean * c.unrelated.unit
	return lean >= deletingLean, lean >= deletingLean || lean < keepingLean
}

// inEnglish reports whether most of some tools are described in English.
func inEnglish(docs []selector.Document, splitter *words.Splitter) bool {
	var sample []string
	for i := 0; i < len(docs); i += 1 + len(docs)/words.MaxSampled {
		sample = append(sample, docs[i].Text[selector.FieldDescription]...)
	}
	return splitter.AreEnglish(sample)
}

// cosinesWith returns the cosine of a unit vector with each of some others.
func cosinesWith(vector []float32, others [][]float32) []float32 {
	cosines := make([]float32, len(others))
	for i, other := range others {
		var sum float32
		for k, x := range other {
			sum += float32(x * vector[k])
		}
		cosines[i] = sum
	}
	return cosines
}
