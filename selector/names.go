package selector

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/toolcrib/toolcrib/internal/words"
)

// directory maps the key of a name to its documents, in rising order.
type directory struct {
	docs    map[string][]int
	longest int // key, in bytes
}

func (d *directory) add(doc int, names ...string) {
	var buf [128]byte
	for _, name := range slices.Compact(names) { // A tool's names are often the same.
		key := appendKey(buf[:0], name)
		if docs := d.docs[string(key)]; len(key) > 0 && (len(docs) == 0 || docs[len(docs)-1] != doc) {
			d.docs[string(key)], d.longest = append(docs, doc), max(d.longest, len(key))
		}
	}
}

// appendKey appends the form in which names are compared: in lower case, without the space, quotes and
// punctuation that a sentence puts around them.
func appendKey(key []byte, name string) []byte {
	name = strings.TrimFunc(name, isWrapping)
	start := len(key)
	key = append(key, name...)
	for i, c := range key[start:] {
		if c >= utf8.RuneSelf {
			return append(key[:start], strings.ToLower(norm.NFC.String(name))...)
		}
		if 'A' <= c && c <= 'Z' {
			key[start+i] += 'a' - 'A'
		}
	}
	return key
}

func isWrapping(r rune) bool {
	if r|0x20 >= 'a' && r|0x20 <= 'z' {
		return false
	}
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`“”‘’()[]{}<>.,;:!?*。", r)
}

// docsOf returns the documents that go by a name. key is memory to work in.
func (d *directory) docsOf(name string, key *[]byte) []int {
	name = strings.TrimFunc(name, isWrapping)
	if n := d.longest + 1; len(name) >= n && utf8.RuneCountInString(name[:n]) == n {
		return nil // It is longer than any key, and not by accents that may be composed away.
	}
	*key = appendKey((*key)[:0], name)
	return d.docs[string(*key)]
}

// collect adds to docs the visible documents that go by a name in each layer's directory, and reports whether there
// are any. Thousands may share a name that a text repeats, so it adds those of each name once, until docs is emptied.
func (s *search) collect(docs *[]int, in func(*layer) *directory, name string) (found bool) {
	for _, l := range s.layers {
		all := in(l).docsOf(name, &s.key)
		if len(all) == 0 {
			continue
		}
		anyVisible, done := s.collected[&all[0]]
		if !done {
			for _, doc := range all {
				if s.visible(doc) {
					*docs, anyVisible = append(*docs, doc), true
				}
			}
			s.collected[&all[0]] = anyVisible
		}
		found = found || anyVisible
	}
	return found
}

// empty makes docs ready to be collected anew.
func (s *search) empty(docs *[]int) {
	*docs = (*docs)[:0]
	clear(s.collected)
}

func toolNames(l *layer) *directory  { return &l.names }
func groupNames(l *layer) *directory { return &l.groups }

// findNames collects the tools that text names exactly, and reports whether it holds nothing but identifiers
// of tools, which leaves nothing to search for.
//
// A name counts when it is the whole text or a whole item of a list. Inside a sentence it must be in
// backquotes or look like an identifier, so that a tool called "search" does not win every request to search.
func (s *search) findNames(text string) (only bool) {
	if s.empty(&s.named); s.addNamed(text) {
		return words.IsIdentifier(strings.TrimFunc(text, isWrapping))
	}
	if s.findList(text) {
		return true
	}
	s.empty(&s.named)
	if !words.IsIdentifier(text) && !strings.Contains(text, "`") {
		return false // No word of it can be an identifier, which one pass shows sooner than cutting it into words.
	}
	for only = true; text != ""; {
		length, separator := nameEnd(text)
		word := text[:length]
		if text = text[length+separator:]; word != "" {
			named := (word[0] == '`' || words.IsIdentifier(word)) && s.addNamed(word)
			only = only && (named || word == "and")
		}
	}
	return only && len(s.named) > 0
}

// findList collects the items of a list, and reports whether text is a list and all of them are names.
func (s *search) findList(text string) bool {
	for rest := text; rest != ""; {
		end := strings.IndexAny(rest, ",;\n")
		if end < 0 {
			end = len(rest)
		}
		// The whole text has already been tried as a name.
		if item := rest[:end]; end == len(text) || strings.TrimSpace(item) != "" && !s.addNamed(item) {
			return false
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return len(s.named) > 0
}

func (s *search) addNamed(name string) bool { return s.collect(&s.named, toolNames, name) }

// nameEnd returns the length of the name that text may start with, and of the separator after it.
// Chinese and Japanese put no space around a name.
func nameEnd(text string) (length, separator int) {
	for i, r := range text {
		if ';' < r && r < utf8.RuneSelf { // a letter, as most are
			continue
		}
		if r <= ' ' || r == ',' || r == ';' || r == '(' || r == ':' || r == '\u00a0' || r >= '\u2e80' {
			_, separator = utf8.DecodeRuneInString(text[i:])
			return i, separator
		}
	}
	return len(text), 0
}

// sortedSet sorts docs and drops repeats.
func sortedSet(docs []int) []int {
	slices.Sort(docs)
	return slices.Compact(docs)
}

func inSet(set []int, doc int) bool {
	_, found := slices.BinarySearch(set, doc)
	return found
}
