package selector

import (
	"context"

	"github.com/toolcrib/toolcrib/selector/internal/bm25"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// segmentBuilder makes a segment in two passes: read turns text into slots and counts them,
// and weigh, which needs those counts, writes the postings.
type segmentBuilder struct {
	*segment
	lengths  *[numFields]bm25.Lengths
	splitter words.Splitter
	stemmer  words.Stemmer

	formSlots map[string]form
	termSlots map[term]int32
	slots     []slot
	uses      []use   // every document's, in order
	spans     []span  // one per document
	touched   []int32 // the slots of the document being weighed
}

// slot is a term while the segment is built.
type slot struct {
	term        term
	docs, names int32 // how many documents have it, and how many in their name
	lastDoc     int32 // the last document counted, plus one
	list        list
	frequency   float32 // weighted, in the document being weighed
	fields      fieldSet
}

type form struct {
	slot   int32
	filler bool
}

// use is one occurrence of a term.
type use struct {
	slot  int32
	field Field
	plain bool // an ordinary word: not a pair, a filler or a second reading
}

type span struct {
	end     int // in uses
	lengths [numFields]int32
}

// buildSegment indexes docs, numbering them from first, and adds their fields to lengths.
func buildSegment(ctx context.Context, first int, docs []Document, lengths *[numFields]bm25.Lengths) (*segment, error) {
	b := &segmentBuilder{
		segment: &segment{}, lengths: lengths,
		formSlots: map[string]form{}, termSlots: map[term]int32{}, spans: make([]span, len(docs)),
	}
	for i := range docs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b.read(i, &docs[i])
	}
	b.layOut()
	start := 0
	for i, sp := range b.spans {
		b.weigh(int32(first+i), b.uses[start:sp.end], sp.lengths)
		start = sp.end
	}

	b.lists = make(map[term]list, len(b.slots))
	for i := range b.slots {
		b.lists[b.slots[i].term] = b.slots[i].list
	}
	b.forms = make(map[string]term, len(b.formSlots))
	for text, f := range b.formSlots {
		if !f.filler {
			b.forms[text] = b.slots[f.slot].term
		}
	}
	b.spelling = newSpelling(b.forms)
	return b.segment, nil
}

func (b *segmentBuilder) read(doc int, d *Document) {
	sp, start := &b.spans[doc], len(b.uses)
	for field := range numFields {
		for _, text := range d.Text[field] {
			sp.lengths[field] += b.readText(field, text)
		}
		b.lengths[field].Add(int(sp.lengths[field]))
	}
	sp.end = len(b.uses)
	for _, u := range b.uses[start:] {
		s := &b.slots[u.slot]
		if s.lastDoc != int32(doc+1) {
			s.lastDoc = int32(doc + 1)
			s.docs++
		}
		if u.field == FieldName && u.plain {
			s.names++
		}
	}
}

// readText records the terms of one piece of text, and returns its length in ordinary words.
func (b *segmentBuilder) readText(field Field, text string) (length int32) {
	previous := int32(-1)
	for _, w := range b.splitter.Split(text) {
		f := b.formOf(w.Text)
		if f.filler && field > FieldAlias {
			continue
		}
		plain := !f.filler && !w.Extra
		b.uses = append(b.uses, use{f.slot, field, plain})
		if !plain {
			continue
		}
		length++
		if previous >= 0 && field < FieldParameterText {
			b.uses = append(b.uses, use{b.slotOf(pairOf(b.slots[previous].term, b.slots[f.slot].term)), field, false})
		}
		previous = f.slot
	}
	return length
}

// formOf stems each distinct word once.
func (b *segmentBuilder) formOf(word []byte) form {
	f, ok := b.formSlots[string(word)]
	if !ok {
		text := string(word)
		if f.filler = words.IsFiller(word); f.filler {
			f.slot = b.slotOf(fillerTerm(word))
		} else {
			f.slot = b.slotOf(termOf(b.stemmer.Stem(text)))
		}
		b.formSlots[text] = f
	}
	return f
}

// fillerTerm keeps a filler word apart from a stem with the same letters.
func fillerTerm(word []byte) term { return ^termOf(string(word)) }

func (b *segmentBuilder) slotOf(t term) int32 {
	i, ok := b.termSlots[t]
	if !ok {
		i = int32(len(b.slots))
		b.termSlots[t] = i
		b.slots = append(b.slots, slot{term: t})
	}
	return i
}

// layOut gives each term an empty list with room for its postings.
func (b *segmentBuilder) layOut() {
	var postings, shares int32
	for i := range b.slots {
		s := &b.slots[i]
		s.list = list{postings, postings, shares, shares}
		postings += s.docs
		shares += s.names
	}
	b.postings, b.fields, b.shares = make([]posting, postings), make([]fieldSet, postings), make([]posting, shares)
}

// weigh writes the postings of one document.
func (b *segmentBuilder) weigh(doc int32, uses []use, lengths [numFields]int32) {
	var worth [numFields]float32
	for field := range numFields {
		worth[field] = bm25.Worth(field.Weight(), float32(lengths[field]), b.lengths[field].Mean())
	}
	b.touched = b.touched[:0]
	for _, u := range uses {
		s := &b.slots[u.slot]
		if s.fields == 0 {
			b.touched = append(b.touched, u.slot)
		}
		s.frequency += worth[u.field]
		s.fields |= 1 << u.field
		if u.field == FieldName && u.plain {
			if s.list.shareEnd == s.list.shareStart || b.shares[s.list.shareEnd-1].doc != doc {
				s.list.shareEnd++
			}
			share := &b.shares[s.list.shareEnd-1]
			share.doc = doc
			share.weight += 1 / float32(lengths[FieldName])
		}
	}
	for _, i := range b.touched {
		s := &b.slots[i]
		b.postings[s.list.end] = posting{doc, bm25.Saturate(s.frequency)}
		b.fields[s.list.end] = s.fields
		s.list.end++
		s.frequency, s.fields = 0, 0
	}
}
