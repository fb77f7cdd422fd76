package encoder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/unigram"
)

// step is a normalizer or a pre-tokenizer in tokenizer.json, or a sequence of them.
type step struct {
	Type                       string
	Normalizers, Pretokenizers []step

	Table       []byte `json:"precompiled_charsmap"`
	Pattern     struct{ Regex string }
	Content     string
	Replacement string
	AddsSpace   *bool  `json:"add_prefix_space"`
	Prepend     string `json:"prepend_scheme"`
	Splits      *bool  `json:"split"`
}

// pieces is a Unigram vocabulary, which is a list of pairs of a text and its score.
type pieces []unigram.Piece

// UnmarshalJSON is several times as fast as decoding a quarter of a million pairs by reflection.
func (p *pieces) UnmarshalJSON(data []byte) error {
	*p = make(pieces, 0, bytes.Count(data, []byte("],"))+1)
	for _, pair := range gjson.ParseBytes(data).ForEach {
		var parts [2]gjson.Result
		count := 0
		for _, part := range pair.ForEach {
			parts[count%2] = part
			count++
		}
		if count != 2 || parts[0].Type != gjson.String || parts[1].Type != gjson.Number {
			return fmt.Errorf("entry %d of the vocabulary is not a text with a score", len(*p))
		}
		*p = append(*p, unigram.Piece{Text: strings.Clone(parts[0].Str), Score: parts[1].Num})
	}
	return nil
}

// readUnigram returns the tokenizer that the text of tokenizer.json describes.
func readUnigram(text []byte, vocabularySize int, lowercase bool) (*tokenizer, error) {
	var file struct {
		Added        []addedToken `json:"added_tokens"`
		Normalizer   step
		PreTokenizer step `json:"pre_tokenizer"`
		Model        struct {
			Unknown   int32 `json:"unk_id"`
			FallsBack bool  `json:"byte_fallback"`
			Vocab     pieces
		}
	}
	file.Model.Unknown = -1
	if err := decodeJSON(tokenizerFile, text, &file); err != nil {
		return nil, err
	}
	vocabulary := file.Model.Vocab
	if len(vocabulary) == 0 {
		return nil, errors.New(tokenizerFile + " has no vocabulary")
	}
	if file.Model.FallsBack {
		return nil, unsupported(tokenizerFile, "the setting", "byte_fallback", "a token for unknown characters")
	}
	config := unigram.Config{Pieces: vocabulary, Unknown: file.Model.Unknown, Lowercase: lowercase}
	last := len(vocabulary) - 1
	ends, err := specialTokens(file.Added, nil, vocabularySize, "<s>", "</s>")
	err = cmp.Or(checkToken(vocabulary[last].Text, int32(last), vocabularySize), setNormalizer(&config, file.Normalizer), setSplitting(&config, file.PreTokenizer), err)
	if err != nil {
		return nil, err
	}
	speller, err := unigram.New(config)
	if err != nil {
		return nil, err
	}
	return newTokenizer(speller, file.Added, ends[0], ends[1]), nil
}

// inOrder returns the steps of a sequence, or else the step itself if there is one.
func (s step) inOrder() []step {
	if s.Type == "Sequence" || s.Type == "" {
		return slices.Concat(s.Normalizers, s.Pretokenizers)
	}
	return []step{s}
}

func setNormalizer(config *unigram.Config, normalizer step) error {
	for i, s := range normalizer.inOrder() {
		switch {
		case s.Type == "Precompiled" && i == 0:
			config.Replacements = s.Table
		case s.Type == "Replace" && s.Pattern.Regex == " {2,}" && s.Content == " ":
			config.MergeSpaces = true
		default:
			return unsupported(tokenizerFile, "the normalizer", s.Type, "Precompiled, and then a Replace that merges spaces")
		}
	}
	return nil
}

func setSplitting(config *unigram.Config, preTokenizer step) error {
	steps := preTokenizer.inOrder()
	if config.DropSpaces = len(steps) > 0 && steps[0].Type == "WhitespaceSplit"; config.DropSpaces {
		steps = steps[1:]
	}
	isOn := func(setting *bool) bool { return setting == nil || *setting }
	if len(steps) != 1 || steps[0].Type != "Metaspace" || steps[0].Replacement != "▁" ||
		!isOn(steps[0].AddsSpace) || !isOn(steps[0].Splits) || cmp.Or(steps[0].Prepend, "always") != "always" {
		return unsupported(tokenizerFile, "the pre-tokenizer", preTokenizer.Type, "a Metaspace that starts every word with ▁")
	}
	return nil
}
