// Package unigram turns text into the tokens of a SentencePiece model, such as XLM-RoBERTa's, as Hugging Face's
// tokenizers library does. Start with [New].
package unigram

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wordStart stands for the space before a word.
const wordStart = "▁"

// unknownPenalty is how much less likely than the rarest piece an unknown character is.
const unknownPenalty = 10

// Piece is an entry of the vocabulary. It is a plain value.
type Piece struct {
	Text  string
	Score float64 // the logarithm of its probability
}

// Whole is a token that is recognised wherever it is written out, before any other step. It is a plain value.
type Whole struct {
	ID      int32
	Content string
	// TakesSpace says that the white space before it is part of it.
	TakesSpace bool `json:"lstrip"`
}

// Config describes a tokenizer.
type Config struct {
	// Pieces is the vocabulary. A piece's place is its token.
	Pieces []Piece
	// First and Last open a text and close it. They must be among the whole tokens.
	First, Last string
	// Unknown is the token for characters that no piece has.
	Unknown int32
	Whole   []Whole
	// Replacements is SentencePiece's compiled table of characters to normalise. It may be empty.
	Replacements []byte
	// Lowercase is applied before all else.
	Lowercase bool
	// MergeSpaces turns a run of spaces into one. DropSpaces keeps none but that before each word.
	MergeSpaces, DropSpaces bool
}

// Tokenizer never changes and is safe for concurrent use.
type Tokenizer struct {
	config       Config // without its pieces
	replacements replacements
	tokens       map[string]int32
	scores       []float64 // by token
	unknownScore float64
	first, last  int32
	longestPiece int // in characters
}

// New returns a tokenizer, or an error if the configuration does not hold together.
func New(config Config) (*Tokenizer, error) {
	t := &Tokenizer{tokens: make(map[string]int32, len(config.Pieces)), scores: make([]float64, len(config.Pieces))}
	for id, piece := range config.Pieces {
		t.tokens[piece.Text], t.scores[id] = int32(id), piece.Score
		t.longestPiece = max(t.longestPiece, utf8.RuneCountInString(piece.Text))
	}
	if config.Unknown < 0 || int(config.Unknown) >= len(config.Pieces) {
		return nil, errors.New("the vocabulary lacks a token for unknown characters")
	}
	t.unknownScore = slices.Min(t.scores) - unknownPenalty
	if slices.ContainsFunc(config.Whole, func(w Whole) bool { return w.Content == "" }) {
		return nil, errors.New("an added token is empty")
	}
	config.Pieces = nil
	config.Whole = slices.SortedFunc(slices.Values(config.Whole), func(a, b Whole) int { return len(b.Content) - len(a.Content) })
	t.config = config

	var err error
	if t.first, err = t.wholeToken(config.First); err != nil {
		return nil, err
	}
	if t.last, err = t.wholeToken(config.Last); err != nil {
		return nil, err
	}
	t.replacements, err = readReplacements(config.Replacements)
	return t, err
}

func (t *Tokenizer) wholeToken(content string) (int32, error) {
	i := slices.IndexFunc(t.config.Whole, func(w Whole) bool { return w.Content == content })
	if i < 0 {
		return 0, fmt.Errorf("the vocabulary lacks the token %q", content)
	}
	return t.config.Whole[i].ID, nil
}

// Tokens returns the tokens of text, between the first and the last token. It leaves out the end of the text if
// there would be more than limit in all, which must be at least 2.
func (t *Tokenizer) Tokens(text string, limit int) []int32 {
	if t.config.Lowercase {
		text = strings.ToLower(text)
	}
	tokens := append(make([]int32, 0, min(limit, len(text)/3+4)), t.first)
	for text != "" && len(tokens) < limit {
		before, whole, after := t.cutAtWhole(text)
		tokens, text = t.appendText(tokens, before, limit), after
		if whole != nil {
			tokens = append(tokens, whole.ID)
		}
	}
	return append(tokens[:min(len(tokens), limit-1)], t.last)
}

// cutAtWhole cuts text around the first whole token in it, if any.
func (t *Tokenizer) cutAtWhole(text string) (before string, whole *Whole, after string) {
	for at := range len(text) {
		for i := range t.config.Whole {
			if w := &t.config.Whole[i]; text[at] == w.Content[0] && strings.HasPrefix(text[at:], w.Content) {
				if before = text[:at]; w.TakesSpace {
					before = strings.TrimRightFunc(before, unicode.IsSpace)
				}
				return before, w, text[at+len(w.Content):]
			}
		}
	}
	return text, nil, ""
}

// appendText normalises a text that has no whole token, and spells each of its words.
func (t *Tokenizer) appendText(tokens []int32, text string, limit int) []int32 {
	text = t.replacements.apply(text)
	if t.config.DropSpaces {
		text = strings.Join(strings.Fields(text), " ")
	}
	for t.config.MergeSpaces && strings.Contains(text, "  ") {
		text = strings.ReplaceAll(text, "  ", " ")
	}
	if text == "" {
		return tokens
	}
	text = strings.TrimPrefix(strings.ReplaceAll(text, " ", wordStart), wordStart)
	for word := range strings.SplitSeq(text, wordStart) {
		if tokens = t.appendWord(tokens, wordStart+word); len(tokens) >= limit {
			break
		}
	}
	return tokens
}

// A spelling is the likeliest way to spell the start of a word.
type spelling struct {
	score float64
	token int32 // its last
	size  int   // the bytes that this token covers, or 0 if no way is known yet
}

// appendWord spells a word with the pieces whose scores have the greatest sum.
func (t *Tokenizer) appendWord(tokens []int32, word string) []int32 {
	var room [64]spelling
	best := append(room[:0], make([]spelling, len(word)+1)...) // by the number of bytes spelled
	for start := range word {
		for end, characters := start, 1; end < len(word) && characters <= max(t.longestPiece, 1); characters++ {
			_, size := utf8.DecodeRuneInString(word[end:])
			end += size
			next := spelling{best[start].score + t.unknownScore, t.config.Unknown, end - start}
			if token, ok := t.tokens[word[start:end]]; ok {
				next.score, next.token = best[start].score+t.scores[token], token
			} else if characters > 1 {
				continue
			}
			if best[end].size == 0 || next.score > best[end].score {
				best[end] = next
			}
		}
	}
	before := len(tokens)
	for end := len(word); end > 0; end -= best[end].size {
		// A run of unknown characters is one token.
		if token := best[end].token; token != t.config.Unknown || end == len(word) || tokens[len(tokens)-1] != token {
			tokens = append(tokens, token)
		}
	}
	slices.Reverse(tokens[before:])
	return tokens
}
