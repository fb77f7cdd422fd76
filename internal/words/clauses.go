package words

import (
	"strings"
	"unicode/utf8"
)

// MaxClauses is the most clauses that a text is cut into. The last one takes whatever is left.
const MaxClauses = 16

// AppendClauses appends the parts of text that may each state a need of their own: its sentences, lines and
// list items, and what "and" or "then" joins. Together they hold every word of text.
//
// Semicolons and line breaks always part two needs. Other cuts need two words on either side, which keeps
// "read and write files" and "Dr. Who" whole.
func AppendClauses(clauses []string, text string) []string {
	start, room := 0, MaxClauses-1
	for i := 0; i < len(text) && room > 0; i++ {
		if isPlain[text[i]] && !startsConjunction(text[i:]) {
			continue
		}
		size, firm := separator(text, i)
		if size == 0 {
			continue
		}
		clause := strings.TrimSpace(text[start:i])
		newSentence := text[i] != ',' && text[i] != ' '
		if !firm && (!hasTwoWords(clause) || !goesOn(text[i+size:], newSentence)) {
			continue
		}
		if clause != "" {
			clauses = append(clauses, clause)
			room--
		}
		start = i + size
		i = start - 1
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" {
		clauses = append(clauses, rest)
	}
	return clauses
}

// separator returns the size of the separator at text[i:], or zero, and whether it always parts two needs.
func separator(text string, i int) (size int, firm bool) {
	switch c, rest := text[i], text[i+1:]; {
	case c == ';' || c == '\n':
		return 1, true
	case c == '.' || c == '?' || c == '!' || c == ',':
		if strings.HasPrefix(rest, " ") {
			return 1, false
		}
	case startsConjunction(text[i:]):
		return 1, false
	case c >= utf8.RuneSelf:
		if r, n := utf8.DecodeRuneInString(text[i:]); r == '。' || r == '；' || r == '？' || r == '！' {
			return n, true
		}
	}
	return 0, false
}

func startsConjunction(text string) bool {
	return len(text) >= 5 && text[:5] == " and " || len(text) >= 6 && text[:6] == " then "
}

// hasTwoWords reports whether a clause has at least two words, a leading conjunction aside.
func hasTwoWords(clause string) bool { return strings.Contains(trimConjunction(clause), " ") }

// goesOn reports whether the rest of a text starts with at least two words. In a list a comma ends the item,
// but a new sentence may open with a word and a comma: "Finally, send it".
func goesOn(rest string, newSentence bool) bool {
	rest = trimConjunction(strings.TrimSpace(rest))
	i := strings.IndexAny(rest, " ,;\n")
	return i > 0 && (rest[i] == ' ' || newSentence && rest[i] == ',')
}

func trimConjunction(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "and "), "then ")
}

// IsProse reports whether text is written in sentences, as people write, and is not a list of needs.
func IsProse(text string) bool {
	text = strings.TrimRight(text, `"'`)
	return !strings.Contains(text, ";") &&
		(strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") || strings.HasSuffix(text, "!") ||
			strings.Contains(text, ". ") || strings.Contains(text, "? ") || strings.ContainsAny(text, "。？！؟"))
}
