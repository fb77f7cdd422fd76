package encoder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tidwall/gjson"
)

const tokenizerFile = "tokenizer.json"

// A tokenizer turns a text into at most limit tokens, of which the first and the last only mark its ends.
type tokenizer interface {
	Tokens(text string, limit int) []int32
}

// readTokenizer returns the model's tokenizer, whose tokens must all be below vocabularySize.
func (f *folder) readTokenizer(vocabularySize int, alwaysLowercase bool) (tokenizer, error) {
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

// checkToken fails for a token that the model has no embedding for.
func checkToken(token string, id int32, vocabularySize int) error {
	if id < 0 || int(id) >= vocabularySize {
		return fmt.Errorf("the token %q has the number %d, but config.json has a vocab_size of %d", token, id, vocabularySize)
	}
	return nil
}
