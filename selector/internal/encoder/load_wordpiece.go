package encoder

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/wordpiece"
)

// readWordPiece returns the tokenizer that the text of tokenizer.json describes, or that of vocab.txt if text is nil.
func (f *folder) readWordPiece(text []byte, vocabularySize int, alwaysLowercase bool) (tokenizer, error) {
	config := wordpiece.Config{First: "[CLS]", Last: "[SEP]", Unknown: "[UNK]", LongestWord: 100}
	casing := casing{Lowercase: true, SplitChinese: true}
	var err error
	if text != nil {
		err = decodeWordPiece(text, &config, &casing)
	} else if err = f.readVocabulary(&config); errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is neither tokenizer.json nor vocab.txt")
	}
	if err != nil {
		return nil, err
	}
	// What this file says goes before what tokenizer.json says, as it does in Python.
	if err := optional(f.readJSON("tokenizer_config.json", &casing)); err != nil {
		return nil, err
	}
	config.Lowercase, config.SplitChinese = casing.Lowercase || alwaysLowercase, casing.SplitChinese
	config.StripAccents = *cmp.Or(casing.StripAccents, &casing.Lowercase)

	for token, id := range config.Vocabulary {
		if err := checkToken(token, id, vocabularySize); err != nil {
			return nil, err
		}
	}
	return wordpiece.New(config)
}

// casing is how text is normalised, under the names that tokenizer_config.json uses.
type casing struct {
	Lowercase    bool  `json:"do_lower_case"`
	StripAccents *bool `json:"strip_accents"` // nil means the same as Lowercase
	SplitChinese bool  `json:"tokenize_chinese_chars"`
}

func decodeWordPiece(text []byte, config *wordpiece.Config, c *casing) error {
	const name = tokenizerFile
	var file struct {
		Added []struct {
			ID      int32
			Content string
		} `json:"added_tokens"`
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
	config.Vocabulary, config.Unknown = file.Model.Vocab, file.Model.Unknown
	config.LongestWord = cmp.Or(file.Model.LongestWord, config.LongestWord)
	for _, token := range file.Added {
		config.Vocabulary[token.Content] = token.ID
		config.Whole = append(config.Whole, token.Content)
	}
	*c = casing{file.Normalizer.Lowercase, file.Normalizer.StripAccents, file.Normalizer.SplitChinese}
	return nil
}

// readVocabulary reads the older form of a tokenizer, which has one token a line.
func (f *folder) readVocabulary(config *wordpiece.Config) error {
	text, err := f.read("vocab.txt")
	if err != nil {
		return err
	}
	config.Vocabulary = map[string]int32{}
	for id, line := range strings.Split(strings.TrimRight(string(text), "\r\n"), "\n") {
		config.Vocabulary[strings.TrimSpace(line)] = int32(id)
	}
	for _, token := range []string{config.First, config.Last, config.Unknown, "[PAD]", "[MASK]"} {
		if _, ok := config.Vocabulary[token]; ok {
			config.Whole = append(config.Whole, token)
		}
	}
	return nil
}
