package encoder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tidwall/gjson"
)

const tokenizerFile = "tokenizer.json"

// A speller is the part of a tokenizer that differs between kinds. It is safe for concurrent use.
type speller interface {
	Normalize(text string) string
	// Append adds the tokens of a normalised text.
	Append(tokens []int32, text string) []int32
}

// A tokenizer turns text into tokens as Hugging Face's tokenizers library does. It is safe for concurrent use.
type tokenizer struct {
	speller
	asWritten, normalized *addedTokens
	first, last           int32 // These mark a text's ends.
}

func newTokenizer(s speller, added []addedToken, first, last int32) *tokenizer {
	var asWritten, normalized []addedToken
	for _, token := range added {
		if token.Normalized {
			token.Content = s.Normalize(token.Content)
			normalized = append(normalized, token)
		} else {
			asWritten = append(asWritten, token)
		}
	}
	return &tokenizer{s, newAddedTokens(asWritten), newAddedTokens(normalized), first, last}
}

// tokens returns the tokens of text, between the first and the last token. It leaves out the end of the text if
// there would be more than limit in all, which must be at least 2.
func (t *tokenizer) tokens(text string, limit int) []int32 {
	tokens := append(make([]int32, 0, min(limit, len(text)/3+4)), t.first)
	add := func(token *addedToken) {
		if token != nil {
			tokens = append(tokens, token.ID)
		}
	}
	for part, afterPart := range t.asWritten.split(text) {
		for plain, afterPlain := range t.normalized.split(t.Normalize(part)) {
			tokens = t.Append(tokens, plain)
			add(afterPlain)
		}
		add(afterPart)
	}
	return append(tokens[:min(len(tokens), limit-1)], t.last)
}

// readTokenizer returns the model's tokenizer, whose tokens must all be below vocabularySize.
func (f *folder) readTokenizer(vocabularySize int, alwaysLowercase bool) (*tokenizer, error) {
	text, err := f.read(tokenizerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return f.readWordPiece(nil, vocabularySize, alwaysLowercase)
	}
	if err != nil {
		return nil, err
	}
	switch kind := cmp.Or(gjson.GetBytes(text, "model.type").Str, "WordPiece"); kind {
	case "WordPiece":
		return f.readWordPiece(text, vocabularySize, alwaysLowercase)
	case "Unigram":
		return readUnigram(text, vocabularySize, alwaysLowercase)
	default:
		return nil, unsupported(tokenizerFile, "the tokenizer", kind, "WordPiece and Unigram")
	}
}

// specialTokens returns the numbers of the named tokens, which must be among the added ones or in the vocabulary.
// It also checks the numbers of all that are added.
func specialTokens(added []addedToken, vocabulary map[string]int32, vocabularySize int, names ...string) ([]int32, error) {
	for _, token := range added {
		if err := checkToken(token.Content, token.ID, vocabularySize); err != nil {
			return nil, err
		}
	}
	var ids []int32
	for _, name := range names {
		id, ok := vocabulary[name]
		if i := slices.IndexFunc(added, func(token addedToken) bool { return token.Content == name }); i >= 0 {
			id = added[i].ID
		} else if !ok {
			return nil, fmt.Errorf("the vocabulary lacks the token %q", name)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// checkToken fails for a token that the model has no embedding for.
func checkToken(token string, id int32, vocabularySize int) error {
	if id < 0 || int(id) >= vocabularySize {
		return fmt.Errorf("the token %q has the number %d, but config.json has a vocab_size of %d", token, id, vocabularySize)
	}
	return nil
}
