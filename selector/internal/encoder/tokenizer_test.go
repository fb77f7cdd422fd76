package encoder_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
)

func TestAddedTokensAreFoundAsTheirSettingsSay(t *testing.T) {
	vocabulary := encodertest.NewTiny().Vocabulary
	const start = `"added_tokens": [`
	// Each of the added tokens has the number of "files".
	added := func(settings string) string {
		return fmt.Sprintf(`%s{"id": %d, %s}, `, start, slices.Index(vocabulary, "files"), settings)
	}
	wordPiece := func(settings string) change { return replacing("tokenizer.json", start, added(settings)) }
	unigram := func(settings string) change { return unigramWith(start, added(settings)) }
	for name, test := range map[string]struct {
		change     change
		text, want string
	}{
		"as written":           {wordPiece(`"content": "Zip"`), "aZipb zip", "a files b z ##i ##p"},
		"in any case":          {wordPiece(`"content": "Zip", "normalized": true`), "ZIP zíp", "files files"},
		"of several words":     {wordPiece(`"content": "a b", "normalized": true`), "A\tB c", "files c"},
		"only as a whole word": {wordPiece(`"content": "a", "single_word": true`), "a ba a.", "files b ##a files ."},
		"the longest":          {wordPiece(`"content": "[SEP]]"`), "[SEP]][SEP]", "files [SEP]"},
		"normalised away":      {wordPiece(`"content": "\u200b", "normalized": true`), "a\u200bb", "a ##b"},
		"with spaces kept":     {unigram(`"content": "Zip"`), "mail Zip  send", "mail [UNK] files [UNK] send"},
		"with spaces taken":    {unigram(`"content": "Zip", "lstrip": true, "rstrip": true`), "mail Zip  send", "mail files send"},
	} {
		var got []string
		for _, token := range load(t, test.change.write(t)).Tokens(test.text) {
			got = append(got, vocabulary[token])
		}
		testkit.Equal(t, strings.Join(got, " "), "[CLS] "+test.want+" [SEP]", name)
	}
}

func FuzzALimitOnlyCutsTheEnd(f *testing.F) {
	const limit = 8
	tiny := encodertest.NewTiny()
	long := load(f, tiny.Write(f))
	tiny.Files["sentence_bert_config.json"] = fmt.Sprintf(`{"max_seq_length": %d}`, limit)
	short := load(f, tiny.Write(f))
	f.Add("Unable, café[SEP]天气 \xff한")
	f.Fuzz(func(t *testing.T, text string) {
		all := long.Tokens(text)
		last := len(all) - 1
		testkit.Equal(t, short.Tokens(text), append(slices.Clone(all[:min(last, limit-1)]), all[last]))
	})
}
