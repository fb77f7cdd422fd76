package lexical

import (
	"context"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

// A segmentBuilder makes a segment in two passes. The first reads the text into numbered terms and measures the
// fields. The second needs the fields' mean lengths, and weighs each term in each document.
type segmentBuilder struct {
	*segment
	lengths  *[NumFields]scoring.Lengths
	splitter words.Splitter
	stemmer  words.Stemmer

	uses    []use   // the terms of every document, in order
	spans   []span  // one for each document
	tallies []tally // one for each term
	touched []int32 // the terms of the document being weighed
	// repeated holds the range of uses that each parameter text was read into. The tools of one server share most
	// of these texts, so each is read only once.
	repeated map[string][2]int
}

// A use is one occurrence of a term.
type use struct {
	term   int32
	field  Field
	plain  bool // It is an ordinary word, and not a filler, a second reading or a derived term.
	naming bool // It is a word of the name that says what the tool is about.
}

// A span says where a document's uses end, and how many ordinary words each of its fields has.
type span struct {
	end     int
	lengths [NumFields]int32
}

// A tally is a term's frequency in the document being weighed, and the fields that have it.
type tally struct {
	frequency float32
	fields    fieldSet
}

// buildSegment indexes docs, numbering them from first, and adds their fields to lengths.
func buildSegment(ctx context.Context, first int, docs []*Document, lengths *[NumFields]scoring.Lengths) (*segment, error) {
	b := &segmentBuilder{
		segment: &segment{first: first}, lengths: lengths,
		uses: make([]use, 0, expectedUses(docs)), spans: make([]span, len(docs)), repeated: map[string][2]int{},
	}
	for i := range docs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b.read(docs[i], &b.spans[i])
	}
	var arranging sync.WaitGroup
	arranging.Go(b.arrange) // Every word is known by now, and weighing does not touch the vocabulary.
	b.layOut()
	start := 0
	for i, sp := range b.spans {
		b.weigh(int32(first+i), b.uses[start:sp.end], sp.lengths)
		start = sp.end
	}
	arranging.Wait()
	return b.segment, nil
}

// expectedUses guesses generously at the number of uses, which saves copying the largest slice of the build as it
// grows. A word of a name yields several terms, one of a description two, and one of a parameter only itself.
func expectedUses(docs []*Document) (n int) {
	for i := range docs {
		for field, texts := range docs[i] {
			for _, text := range texts {
				switch {
				case Field(field) <= FieldAlias:
					n += len(text)
				case Field(field) < FieldParameter:
					n += len(text) / 4
				default:
					n += len(text) / 7
				}
			}
		}
	}
	return n
}

// read records the terms of one document, and the lengths of its fields.
func (b *segmentBuilder) read(d *Document, sp *span) {
	for field := range NumFields {
		start := len(b.uses)
		for _, text := range d[field] {
			if field != FieldParameterText {
				b.readText(field, text)
			} else if at, ok := b.repeated[text]; ok {
				b.uses = append(b.uses, b.uses[at[0]:at[1]]...)
			} else {
				at[0] = len(b.uses)
				b.readText(field, text)
				b.repeated[text] = [2]int{at[0], len(b.uses)}
			}
		}
		if field == FieldName {
			nameByLastWord(b.uses[start:])
		}
		for _, u := range b.uses[start:] {
			if u.plain {
				sp.lengths[field]++
			}
		}
		b.lengths[field].Add(int(sp.lengths[field]))
	}
	sp.end = len(b.uses)
}

// nameByLastWord finds what a tool is about when every word of its name can be a verb, as in run_query.
func nameByLastWord(name []use) {
	if slices.ContainsFunc(name, func(u use) bool { return u.naming }) {
		return
	}
	for i, u := range slices.Backward(name) {
		if u.plain {
			name[i].naming = true
			return
		}
	}
}

// readText records the words of one piece of text. Outside parameters it also derives terms from them: each pair of
// neighbours, the class of the tool's verb, and for a name the exact form and the initials of its words.
func (b *segmentBuilder) readText(field Field, text string) {
	var previous term
	var initials [maxInitials]byte
	naming, length := field <= FieldAlias, 0
	for _, w := range b.splitter.Split(text) {
		f := b.formOf(w.Text)
		if f.class == words.Filler && !naming {
			continue
		}
		plain := f.class != words.Filler && !w.Extra
		b.uses = append(b.uses, use{term: f.term, field: field, plain: plain, naming: plain && field == FieldName && f.class == words.Content})
		if !plain || field >= FieldParameter {
			continue
		}
		current := b.terms.terms[f.term]
		if length++; length > 1 {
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
			for n := 2; n <= min(length, maxInitials); n++ {
				b.derive(initialsTerm(initials[maxInitials-n:]), field)
			}
		}
	}
}

// derive records a term that is made from words, and so does not add to the length of its field.
func (b *segmentBuilder) derive(t term, field Field) {
	number, _ := b.terms.add(t)
	b.uses = append(b.uses, use{term: number, field: field})
}

// formOf returns the form of a word, and stems it the first time that it is seen. The result is valid until the next call.
func (b *segmentBuilder) formOf(word []byte) *form {
	literal := literalTerm(word)
	number, added := b.literals.add(literal)
	if added {
		f, t := form{text: string(word), class: words.ClassOf(word)}, literal
		if f.class != words.Filler {
			f.stem = b.stemmer.Stem(f.text)
			t = stemTerm(f.stem)
		}
		f.term, _ = b.terms.add(t)
		b.forms = append(b.forms, f)
	}
	return &b.forms[number]
}

// layOut gives each term an empty list with room for its postings.
func (b *segmentBuilder) layOut() {
	b.lists, b.tallies = make([]list, len(b.terms.terms)), make([]tally, len(b.terms.terms))
	start := 0
	// First each list serves as a counter. Its end counts the documents that have the term, and its start remembers
	// the last of them, so that none is counted twice.
	for i, sp := range b.spans {
		for _, u := range b.uses[start:sp.end] {
			l := &b.lists[u.term]
			if l.start != int32(i+1) {
				l.start, l.end = int32(i+1), l.end+1
			}
			if u.naming {
				l.shareEnd++
			}
		}
		start = sp.end
	}
	// Then the counts become places.
	var postings, shares int32
	for i, counted := range b.lists {
		b.lists[i] = list{postings, postings, shares, shares}
		postings, shares = postings+counted.end, shares+counted.shareEnd
	}
	b.postings, b.fields, b.shares = make([]posting, postings), make([]fieldSet, postings), make([]posting, shares)
}

// weigh writes the postings of one document.
func (b *segmentBuilder) weigh(doc int32, uses []use, lengths [NumFields]int32) {
	var worth [NumFields]float32
	for field := range NumFields {
		worth[field] = scoring.Worth(field.Weight(), float32(lengths[field]), b.lengths[field].Mean())
	}
	b.touched = b.touched[:0]
	for _, u := range uses {
		t := &b.tallies[u.term]
		if t.fields == 0 {
			b.touched = append(b.touched, u.term)
		}
		t.frequency += worth[u.field]
		t.fields |= 1 << u.field
	}
	for _, number := range b.touched {
		t, l := &b.tallies[number], &b.lists[number]
		b.postings[l.end], b.fields[l.end] = posting{doc, scoring.Saturate(t.frequency)}, t.fields
		l.end++
		*t = tally{}
	}
	b.shareName(doc, uses)
}

// shareName divides a document's name equally among the words that say what the tool is about.
func (b *segmentBuilder) shareName(doc int32, uses []use) {
	b.touched = b.touched[:0]
	for i := 0; i < len(uses) && uses[i].field == FieldName; i++ {
		if uses[i].naming {
			b.touched = append(b.touched, uses[i].term)
		}
	}
	for _, number := range b.touched {
		l := &b.lists[number]
		if l.shareEnd == l.shareStart || b.shares[l.shareEnd-1].doc != doc {
			l.shareEnd++
		}
		share := &b.shares[l.shareEnd-1]
		share.doc, share.weight = doc, share.weight+1/float32(len(b.touched))
	}
}
