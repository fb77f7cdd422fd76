package encoder

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/wordpiece"
)

// wordPieceFiles is what a model's files say about a WordPiece tokenizer.
type wordPieceFiles struct {
	vocabulary  map[string]int32
	added       []addedToken
	unknown     string
	longestWord int
	casing      casing
}

// readWordPiece returns the tokenizer that the text of tokenizer.json describes, or that of vocab.txt if text is nil.
func (f *folder) readWordPiece(text []byte, vocabularySize int, alwaysLowercase bool) (*tokenizer, error) {
	w := wordPieceFiles{unknown: "[UNK]", longestWord: 100, casing: casing{Lowercase: true, SplitChinese: true}}
	var err error
	if text != nil {
		err = w.decode(text)
	} else if err = w.readVocabulary(f); errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is neither tokenizer.json nor vocab.txt")
	}
	if err != nil {
		return nil, err
	}
	// What this file says goes before what tokenizer.json says, as it does in Python.
	if err := optional(f.readJSON("tokenizer_config.json", &w.casing)); err != nil {
		return nil, err
	}
	for token, id := range w.vocabulary {
		if err := checkToken(token, id, vocabularySize); err != nil {
			return nil, err
		}
	}
	ids, err := specialTokens(w.added, w.vocabulary, vocabularySize, "[CLS]", "[SEP]", w.unknown)
	if err != nil {
		return nil, err
	}
	speller := wordpiece.New(wordpiece.Config{
		Vocabulary: w.vocabulary, Unknown: ids[2], LongestWord: w.longestWord, SplitChinese: w.casing.SplitChinese,
		Lowercase: w.casing.Lowercase || alwaysLowercase, StripAccents: *cmp.Or(w.casing.StripAccents, &w.casing.Lowercase),
	})
	return newTokenizer(speller, w.added, ids[0], ids[1]), nil
}

// casing is how text is normalised, under the names that tokenizer_config.json uses.
type casing struct {
	Lowercase    bool  `json:"do_lower_case"`
	StripAccents *bool `json:"strip_accents"` // nil means the same as Lowercase
	SplitChinese bool  `json:"tokenize_chinese_chars"`
}

func (w *wordPieceFiles) decode(text []byte) error {
	const name = tokenizerFile
	var file struct {
		Added      []addedToken `json:"added_tokens"`
		Normalizer struct {
			Type         string
			Lowercase    bool
			StripAccents *bool `json:"strip_accents"`
			SplitChinese bool  `json:"handle_chinese_chars"`
		}
		PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
		Model        struct {
			Unknown     string `json:"unk_token"`
			Prefix      string `json:"continuing_subword_prefix"`
			LongestWord int    `json:"max_input_chars_per_word"`
			Vocab       map[string]int32
		}
	}
	switch err := decodeJSON(name, text, &file); {
	case err != nil:
		return err
	case len(file.Model.Vocab) == 0:
		return errors.New(name + " has no vocabulary")
	case file.Normalizer.Type != "BertNormalizer":
		return unsupported(name, "the normalizer", file.Normalizer.Type, "BertNormalizer")
	case file.PreTokenizer.Type != "BertPreTokenizer":
		return unsupported(name, "the pre-tokenizer", file.PreTokenizer.Type, "BertPreTokenizer")
	case file.Model.Prefix != "##":
		return unsupported(name, "the subword prefix", file.Model.Prefix, "##")
	}
	w.vocabulary, w.added, w.unknown = file.Model.Vocab, file.Added, file.Model.Unknown
	w.longestWord = cmp.Or(file.Model.LongestWord, w.longestWord)
	w.casing = casing{file.Normalizer.Lowercase, file.Normalizer.StripAccents, file.Normalizer.SplitChinese}
	return nil
}

// readVocabulary reads the older form of a tokenizer, which has one token a line.
func (w *wordPieceFiles) readVocabulary(f *folder) error {
	text, err := f.read("vocab.txt")
	if err != nil {
		return err
	}
	w.vocabulary = map[string]int32{}
	for id, line := range strings.Split(strings.TrimRight(string(text), "\r\n"), "\n") {
		w.vocabulary[strings.TrimSpace(line)] = int32(id)
	}
	for _, token := range []string{"[CLS]", "[SEP]", w.unknown, "[PAD]", "[MASK]"} {
		if id, ok := w.vocabulary[token]; ok {
			w.added = append(w.added, addedToken{ID: id, Content: token})
		}
	}
	return nil
}
