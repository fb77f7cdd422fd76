package lexical

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

// A term is something that a query and a tool can have in common. It is a hash, and so is the same in every
// segment without their sharing a table.
type term uint64

// maxInitials is the most words of a name that an acronym may stand for.
const maxInitials = 4

// stemTerm is any form of a word.
func stemTerm[T string | []byte](stem T) term { return hash('s', stem) }

// literalTerm is a word of a name just as it is written, which tells list_issues from get_issue.
func literalTerm(word []byte) term { return hash('l', word) }

// initialsTerm is the first letters of adjacent words of a name.
func initialsTerm(letters []byte) term { return hash('i', letters) }

// actionTerm is any verb of a class.
func actionTerm(class words.Class) term { return hash('a', []byte{byte(class)}) }

// pairOf is two terms side by side, in that order.
func pairOf(first, second term) term { return (first<<23|first>>41)*0x9e3779b97f4a7c15 + second }

func hash[T string | []byte](kind byte, text T) term {
	return extend(14695981039346656037^term(kind)<<32, text)
}

// extend is a round of FNV-1a, written out because hash/fnv takes no strings.
func extend[T string | []byte](h term, text T) term {
	for i := range len(text) {
		h = (h ^ term(text[i])) * 1099511628211
	}
	return h
}

// A termSet numbers terms in the order they are added. It is an open hash table. Terms are hashes already, and
// most look-ups miss, so it answers in a fraction of a map's time. The zero value is empty.
type termSet struct {
	terms []term
	cells []cell // Their number is a power of two, and at most half are in use.
}

// A cell is one place in the table.
type cell struct {
	check  uint32 // part of the term, which settles most misses without a visit to terms
	number int32  // the term's number plus one, so that zero marks a free cell
}

// cellOf returns the cell that holds t, or the free one where it belongs.
func (s *termSet) cellOf(t term) *cell {
	for i := int(t * 0x9e3779b97f4a7c15 >> 33); ; i++ {
		if c := &s.cells[i&(len(s.cells)-1)]; c.number == 0 || c.check == uint32(t) && s.terms[c.number-1] == t {
			return c
		}
	}
}

// number returns the number of t, or -1.
func (s *termSet) number(t term) int32 {
	if len(s.cells) == 0 {
		return -1
	}
	return s.cellOf(t).number - 1
}

// add returns the number of t, and whether it is new.
func (s *termSet) add(t term) (number int32, added bool) {
	if 2*len(s.terms) >= len(s.cells) {
		size := max(256, 4*len(s.cells))
		s.cells = slices.Grow(s.cells[:0], size)[:size]
		clear(s.cells)
		for i, old := range s.terms {
			*s.cellOf(old) = cell{uint32(old), int32(i + 1)}
		}
	}
	c := s.cellOf(t)
	if added = c.number == 0; added {
		s.terms = append(s.terms, t)
		*c = cell{uint32(t), int32(len(s.terms))}
	}
	return c.number - 1, added
}

// reset empties the set and keeps its memory.
func (s *termSet) reset() { s.terms, s.cells = s.terms[:0], s.cells[:0] }
