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

// form is a word as it was written.
type form struct {
	slot  int32
	class words.Class
	stem  string
}

// use is one occurrence of a term.
type use struct {
	slot   int32
	field  Field
	naming bool // a word of the name that says what the tool is about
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
	b.vocabulary = newVocabulary(b.formSlots)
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
		if u.naming {
			s.names++
		}
	}
}

// readText records the terms of one piece of text, and returns its length in ordinary words.
func (b *segmentBuilder) readText(field Field, text string) (length int32) {
	var previous term
	var initials [maxInitials]byte
	naming := field <= FieldAlias
	for _, w := range b.splitter.Split(text) {
		f := b.formOf(w.Text)
		if f.class == words.Filler && !naming {
			continue
		}
		plain := f.class != words.Filler && !w.Extra
		b.uses = append(b.uses, use{f.slot, field, plain && field == FieldName && f.class == words.Content})
		if !plain {
			continue
		}
		if length++; field >= FieldParameter {
			continue
		}
		current := b.slots[f.slot].term
		if length > 1 {
			b.derive(pairOf(previous, current), field)
		}
		previous = current
		if f.class.IsAction() && (naming || field == FieldDescription && length == 1) {
			b.derive(actionTerm(f.class), field)
		}
		if naming {
			b.derive(literalTerm(w.Text), field)
			copy(initials[:], initials[1:])
			initials[maxInitials-1] = w.Text[0]
			for n := 2; n <= min(int(length), maxInitials); n++ {
				b.derive(initialsTerm(initials[maxInitials-n:]), field)
			}
		}
	}
	return length
}

func (b *segmentBuilder) derive(t term, field Field) {
	b.uses = append(b.uses, use{b.slotOf(t), field, false})
}

// formOf stems each distinct word once.
func (b *segmentBuilder) formOf(word []byte) form {
	f, ok := b.formSlots[string(word)]
	if !ok {
		text := string(word)
		if f.class = words.ClassOf(word); f.class == words.Filler {
			f.slot = b.slotOf(literalTerm(word))
		} else {
			f.stem = b.stemmer.Stem(text)
			f.slot = b.slotOf(stemTerm(f.stem))
		}
		b.formSlots[text] = f
	}
	return f
}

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
	var naming float32
	for i := 0; i < len(uses) && uses[i].field == FieldName; i++ {
		if uses[i].naming {
			naming++
		}
	}
	b.touched = b.touched[:0]
	for _, u := range uses {
		s := &b.slots[u.slot]
		if s.fields == 0 {
			b.touched = append(b.touched, u.slot)
		}
		s.frequency += worth[u.field]
		s.fields |= 1 << u.field
		if u.naming {
			if s.list.shareEnd == s.list.shareStart || b.shares[s.list.shareEnd-1].doc != doc {
				s.list.shareEnd++
			}
			share := &b.shares[s.list.shareEnd-1]
			share.doc = doc
			share.weight += 1 / naming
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
