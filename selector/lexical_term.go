package selector

import "github.com/toolcrib/toolcrib/selector/internal/words"

// term is something that a query and a tool can have in common. It is a hash, and so is the same in every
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

// hash is FNV-1a, written out because hash/fnv takes no strings.
func hash[T string | []byte](kind byte, text T) term {
	const offset, prime = 14695981039346656037, 1099511628211
	h := (offset ^ term(kind)) * prime
	for i := range len(text) {
		h = (h ^ term(text[i])) * prime
	}
	return h
}
