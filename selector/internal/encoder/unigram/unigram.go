// Package unigram spells text with the tokens of a SentencePiece model, such as XLM-RoBERTa's, as Hugging Face's
// tokenizers library does. Start with [New].
package unigram

import (
	"errors"
	"slices"
	"strings"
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

// Config describes a speller.
type Config struct {
	// Pieces is the vocabulary. A piece's place is its token.
	Pieces []Piece
	// Unknown is the token for characters that no piece has.
	Unknown int32
	// Replacements is SentencePiece's compiled table of characters to normalise. It may be empty.
	Replacements []byte
	// Lowercase is applied before all else.
	Lowercase bool
	// MergeSpaces turns a run of spaces into one. DropSpaces keeps none but that before each word.
	MergeSpaces, DropSpaces bool
}

// Speller never changes and is safe for concurrent use.
type Speller struct {
	config       Config // without its pieces and replacements
	replacements replacements
	tokens       map[string]int32
	scores       []float64 // by token
	unknownScore float64
	longestPiece int // in characters
}

// New returns a speller, or an error if the configuration does not hold together.
func New(config Config) (*Speller, error) {
	s := &Speller{tokens: make(map[string]int32, len(config.Pieces)), scores: make([]float64, len(config.Pieces))}
	for id, piece := range config.Pieces {
		s.tokens[piece.Text], s.scores[id] = int32(id), piece.Score
		s.longestPiece = max(s.longestPiece, utf8.RuneCountInString(piece.Text))
	}
	if config.Unknown < 0 || int(config.Unknown) >= len(config.Pieces) {
		return nil, errors.New("the vocabulary lacks a token for unknown characters")
	}
	s.unknownScore = slices.Min(s.scores) - unknownPenalty
	var err error
	s.replacements, err = readReplacements(config.Replacements)
	config.Pieces, config.Replacements = nil, nil
	s.config = config
	return s, err
}

// Normalize replaces characters, and does what the configuration says.
func (s *Speller) Normalize(text string) string {
	if s.config.Lowercase {
		text = strings.ToLower(text)
	}
	text = s.replacements.apply(text)
	for s.config.MergeSpaces && strings.Contains(text, "  ") {
		text = strings.ReplaceAll(text, "  ", " ")
	}
	return text
}

// Append adds the tokens of a normalised text.
func (s *Speller) Append(tokens []int32, text string) []int32 {
	if s.config.DropSpaces {
		text = strings.Join(strings.Fields(text), " ")
	}
	if text == "" {
		return tokens
	}
	text = strings.TrimPrefix(strings.ReplaceAll(text, " ", wordStart), wordStart)
	for word := range strings.SplitSeq(text, wordStart) {
		tokens = s.appendWord(tokens, wordStart+word)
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
func (s *Speller) appendWord(tokens []int32, word string) []int32 {
	var room [64]spelling
	best := append(room[:0], make([]spelling, len(word)+1)...) // by the number of bytes spelled
	for start := range word {
		for end, characters := start, 1; end < len(word) && characters <= max(s.longestPiece, 1); characters++ {
			_, size := utf8.DecodeRuneInString(word[end:])
			end += size
			next := spelling{best[start].score + s.unknownScore, s.config.Unknown, end - start}
			if token, ok := s.tokens[word[start:end]]; ok {
				next.score, next.token = best[start].score+s.scores[token], token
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
		if token := best[end].token; token != s.config.Unknown || end == len(word) || tokens[len(tokens)-1] != token {
			tokens = append(tokens, token)
		}
	}
	slices.Reverse(tokens[before:])
	return tokens
}
