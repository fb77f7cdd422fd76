package selector

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/words"
)

// Context is what a conversation shows before a [Query]. The zero value is the start of one. It is a plain value.
type Context struct {
	// Called lists the tools that the model has called, oldest first. Only the last [MaxCalled] count.
	Called []*catalog.Entry
	// Message is the user's previous message, and Reply is the assistant's answer to it. Only [Selector.Preload] reads them.
	Message, Reply string
	// ChangesAreDear says that each change to the model's tools costs the prompt cache. A small source then comes
	// whole with its first match, so that there are fewer changes.
	ChangesAreDear bool
}

// MaxCalled is how many of a conversation's latest calls show what it is about.
const MaxCalled = 16

const (
	// maxInUse is the most sources that count as being in use.
	maxInUse = 3
	// inUseGain is what a score gains if the tool's source is in use, and again if the tool is named for the same things
	// as the last that was called. Both together stay under what a change of subject gives.
	inUseGain = 0.3
	// followUpGain replaces the second of those when the text has no subject of its own.
	followUpGain = 2
	// maxRivals is how many tools in use another source's tool is compared with. It matters only if Limit is large.
	maxRivals = 32
	// deprecatedShare is what a deprecated tool keeps of its score. It is under the cut-off, so that a live twin hides it.
	deprecatedShare = 0.4
)

// place finds the sources in use, the latest first, and the last tool that was called.
func (s *search) place() {
	s.inUse, s.lastCalled = s.inUse[:0], -1
	called := s.query.Context.Called
	for _, tool := range slices.Backward(called[max(len(called)-MaxCalled, 0):]) {
		if tool == nil {
			continue
		}
		if doc, ok := s.visibleWithID(tool.ID()); ok {
			if s.lastCalled < 0 {
				s.lastCalled = doc
			}
			if len(s.inUse) < maxInUse && !s.isInUse(doc) {
				s.inUse = append(s.inUse, s.traits(doc).source)
			}
		}
	}
}

func (s *search) isInUse(doc int) bool { return slices.Contains(s.inUse, s.traits(doc).source) }

// weighScores sets s.rows to the ranker's scores, lowered for deprecated tools and raised for the sources in use.
func (s *search) weighScores() {
	s.rows = append(s.rows[:0], s.request.Scores...)
	s.weighed = s.weighed[:0]
	for _, l := range s.layers {
		if len(l.deprecated) > 0 && !strings.Contains(s.request.Texts[0], "eprecated") {
			for _, doc := range l.deprecated {
				s.scale(doc, deprecatedShare)
			}
		}
	}
	if len(s.inUse) == 0 {
		return
	}
	kinGain := float32(inUseGain)
	if s.leansOnContext() {
		kinGain = followUpGain
	}
	for _, source := range s.inUse {
		for _, doc := range s.members(source) {
			if s.rows[0][doc] > 0 {
				s.scale(doc, (1+inUseGain)*(1+float32(kinGain*s.kinship(doc))))
			}
		}
	}
}

// scale multiplies a document's scores. It does so in a copy, which it makes on first need, since the ranker may read
// its own scores when it judges a match on its merits.
func (s *search) scale(doc int, by float32) {
	for t := range s.rows {
		if s.rows[t][doc] == 0 {
			continue
		}
		if len(s.weighed) == 0 {
			s.weighed = append(s.weighed, s.cells...)
			s.rows = slices.AppendSeq(s.rows[:0], slices.Chunk(s.weighed, s.size))
		}
		s.rows[t][doc] *= by
	}
}

// leansOnContext reports whether the text is short and says what to do, but to none of the things that tools are named for.
func (s *search) leansOnContext() bool {
	text := s.request.Texts[0]
	if len(text) > words.MaxFollowUpBytes {
		return false
	}
	var reader words.Reader
	l, _ := s.locate(s.lastCalled)
	asked := reader.Things(text)
	things := slices.DeleteFunc(slices.Clone(asked), func(stem string) bool { return l.verbs[stem] })
	if len(things) == len(asked) && reader.RequestIntent(text) == words.Unknown {
		return false
	}
	for doc, score := range s.rows[0] {
		if score > 0 && words.Shared(things, s.traits(doc).things) > 0 && s.visible(doc) {
			return false
		}
	}
	return true
}

// kinship says, from 0 to 1, how far a tool is named for the same things as the last that was called.
func (s *search) kinship(doc int) float32 {
	a, b := s.traits(doc).things, s.traits(s.lastCalled).things
	return float32(words.Shared(a, b)) / float32(max(min(len(a), len(b)), 1))
}

// settleFollowUp keeps out another source's tool that has nothing in common with the text but what a tool in use has
// too. "Now close it" would otherwise find every tool that closes something. A text that names the other tool's
// subject or source has changed the subject.
func (s *search) settleFollowUp() {
	reading := s.request.lexicalReading()
	if len(s.inUse) == 0 || reading == nil || len(s.request.Texts) > 1 {
		return
	}
	var reader words.Reader
	asked := reader.Things(s.request.Texts[0])
	rivals := slices.DeleteFunc(slices.Clone(s.ranked), func(c *candidate) bool { return c.unwanted || !s.isInUse(c.doc) })
	rivals = rivals[:min(len(rivals), maxRivals)]
	for _, c := range s.ranked {
		if c.named || s.isInUse(c.doc) {
			continue
		}
		rival := slices.IndexFunc(rivals, func(r *candidate) bool { return reading.Covers(r.doc, c.doc) })
		if rival < 0 {
			continue
		}
		tool := s.tool(c.doc)
		verb := verbOf(tool, &reader)
		subjects := slices.DeleteFunc(slices.Clone(s.traits(c.doc).things), func(thing string) bool { return slices.Contains(verb, thing) })
		if words.Shared(asked, append(subjects, reader.Things(tool.Source())...)) == 0 {
			c.fits[0], c.unwanted = min(c.fits[0], cutOff*rivals[rival].fits[0]), true
		}
	}
}
