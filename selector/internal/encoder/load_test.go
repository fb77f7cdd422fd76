package encoder_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
	"github.com/toolcrib/toolcrib/selector/internal/encoder"
)

// A change is something done to the tiny model before it is written.
type change func(*encodertest.Tiny)

func (c change) write(t *testing.T) string {
	t.Helper()
	tiny := encodertest.NewTiny()
	c(tiny)
	return tiny.Write(t)
}

func unchanged(*encodertest.Tiny) {}

func replacing(file, old, replacement string) change {
	return func(m *encodertest.Tiny) { m.Files[file] = strings.Replace(m.Files[file], old, replacement, 1) }
}

func writing(file, text string) change { return func(m *encodertest.Tiny) { m.Files[file] = text } }
func removing(file string) change      { return func(m *encodertest.Tiny) { delete(m.Files, file) } }

func inHalves(kind string, half func(float32) uint32) change {
	return func(m *encodertest.Tiny) {
		m.Type = kind
		m.AppendValue = func(data []byte, x float32) []byte { return binary.LittleEndian.AppendUint16(data, uint16(half(x))) }
	}
}

func TestOtherFormsOfAModelGiveTheSameVectors(t *testing.T) {
	want := embed(t, load(t, change(unchanged).write(t)), texts...)
	for name, c := range map[string]change{
		"BF16": inHalves("BF16", func(x float32) uint32 { return math.Float32bits(x) >> 16 }),
		"F16": inHalves("F16", func(x float32) uint32 {
			bits := math.Float32bits(x * 0x1p-112)
			return bits>>16&0x8000 | bits>>13&0x7fff
		}),
		"vocab.txt from Windows": func(m *encodertest.Tiny) {
			delete(m.Files, "tokenizer.json")
			m.Files["vocab.txt"] = "\ufeff" + strings.Join(m.Vocabulary, "\r\n") + "\r\n"
		},
		"a byte order mark": replacing("config.json", "{", "\ufeff{"),
		"names with a prefix": func(m *encodertest.Tiny) {
			prefixed := map[string]encodertest.Tensor{}
			for name, tensor := range m.Tensors {
				prefixed["bert."+name] = tensor
			}
			m.Tensors = prefixed
		},
	} {
		if diff := cmp.Diff(want, embed(t, load(t, c.write(t)), texts...)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// unigramWith gives the model a Unigram tokenizer that spells its whole words as before, with one replacement in its file.
func unigramWith(old, replacement string) change {
	return func(m *encodertest.Tiny) {
		var pieces []string
		for _, token := range m.Vocabulary {
			pieces = append(pieces, fmt.Sprintf(`["▁%s", -1]`, token))
		}
		m.Files["tokenizer.json"] = `{"added_tokens": [{"id": 2, "content": "<s>"}, {"id": 3, "content": "</s>"}],
			"normalizer": {"type": "Precompiled", "precompiled_charsmap": ""}, "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
			"model": {"type": "Unigram", "unk_id": 1, "vocab": [` + strings.Join(pieces, ", ") + `]}}`
		replacing("tokenizer.json", old, replacement)(m)
	}
}

func TestXLMRoBERTaIsBERTWithItsPositionsAfterThePaddingToken(t *testing.T) {
	texts := []string{"send mail", strings.Repeat("weather files ", 50)}
	shifted := change(func(m *encodertest.Tiny) {
		unigramWith("", "")(m)
		replacing("config.json", `"bert"`, `"xlm-roberta", "pad_token_id": 1`)(m)
		replacing("config.json", fmt.Sprint(encodertest.Positions), fmt.Sprint(encodertest.Positions+2))(m)
		const name = "embeddings.position_embeddings.weight"
		m.Tensors[name] = encodertest.Tensor{
			Shape:  []int{encodertest.Positions + 2, encodertest.Width},
			Values: append(make([]float32, 2*encodertest.Width), m.Tensors[name].Values...),
		}
	})
	testkit.Equal(t, embed(t, load(t, shifted.write(t)), texts...), embed(t, load(t, change(unchanged).write(t)), texts...))
}

func TestALargeVocabularyIsReadFromTheFileWhileThatIsUnchanged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the model keeps its file open, so the test's folder could not be removed")
	}
	dir := change(func(m *encodertest.Tiny) {
		const name, size = "embeddings.word_embeddings.weight", 70_000
		replacing("config.json", fmt.Sprint(`"vocab_size": `, len(m.Vocabulary)), fmt.Sprint(`"vocab_size": `, size))(m)
		values := make([]float32, size*encodertest.Width)
		copy(values, m.Tensors[name].Values)
		m.Tensors[name] = encodertest.Tensor{Shape: []int{size, encodertest.Width}, Values: values}
	}).write(t)
	model, want := load(t, dir), embed(t, load(t, change(unchanged).write(t)), texts...)
	for i, got := range embed(t, model, texts...) {
		if c := cosine(got, want[i]); !(c > 0.999) {
			t.Errorf("%.30q has a cosine of %.5f", texts[i], c)
		}
	}
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "model.safetensors"), nil, 0o600))
	_, err := model.Embed(t.Context(), texts)
	testkit.Contains(t, err, "model.safetensors has changed")
}

func TestCasingAndLengthAreAsTheFolderSays(t *testing.T) {
	cased := replacing("tokenizer.json", `"lowercase": true`, `"lowercase": false`)
	vocabulary := encodertest.NewTiny().Vocabulary
	for _, test := range []struct {
		change change
		want   string
	}{
		{unchanged, "[CLS] weather e [SEP]"},
		{cased, "[CLS] Weather [UNK] [SEP]"},
		{writing("tokenizer_config.json", `{"do_lower_case": false, "strip_accents": true}`), "[CLS] Weather e [SEP]"},
		{writing("tokenizer_config.json", `{"strip_accents": false}`), "[CLS] weather [UNK] [SEP]"},
		{func(m *encodertest.Tiny) {
			cased(m)
			m.Files["sentence_bert_config.json"] = `{"do_lower_case": true}`
		}, "[CLS] weather [UNK] [SEP]"},
		{writing("sentence_bert_config.json", `{"max_seq_length": 3}`), "[CLS] weather [SEP]"},
	} {
		var got []string
		for _, token := range load(t, test.change.write(t)).Tokens("Weather é") {
			got = append(got, vocabulary[token])
		}
		if got := strings.Join(got, " "); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestTheIDChangesWithTheWeightsAndTheSettings(t *testing.T) {
	ids := map[string]bool{}
	for _, c := range []change{
		unchanged, unchanged,
		func(m *encodertest.Tiny) { m.Tensors["encoder.layer.1.output.dense.weight"].Values[7]++ },
		writing("1_Pooling/config.json", `{"pooling_mode": "cls"}`),
	} {
		ids[load(t, c.write(t)).ID()] = true
	}
	if len(ids) != 3 {
		t.Errorf("three models have the IDs %v", ids)
	}
}

// sharingOneLayer makes the weights' header say that the second layer is in the same bytes as the first.
func sharingOneLayer(m *encodertest.Tiny) {
	maps.DeleteFunc(m.Tensors, func(name string, _ encodertest.Tensor) bool { return strings.Contains(name, "layer.1.") })
	file := m.Safetensors()
	end := 8 + binary.LittleEndian.Uint64(file)
	header := string(file[8:end])
	header = header[:len(header)-1] + "," + strings.ReplaceAll(header[1:], "layer.0.", "layer.1.")
	m.Files["model.safetensors"] = string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + string(file[end:])
}

func TestAModelThatCannotBeUsedSaysWhy(t *testing.T) {
	const bias, weights = "encoder.layer.1.output.dense.bias", "model.safetensors"
	whole := string(encodertest.NewTiny().Safetensors())
	for want, c := range map[string]change{
		"config.json":                        removing("config.json"),
		"config.json:":                       writing("config.json", "{"),
		`type "mpnet" is not supported`:      replacing("config.json", "bert", "mpnet"),
		`activation "relu"`:                  replacing("config.json", "gelu", "relu"),
		"missing or too large":               replacing("config.json", "72", "99999999"),
		"layer_norm_eps is negative":         replacing("config.json", "{", `{"layer_norm_eps": -0.01, `),
		"its tensors overlap":                sharingOneLayer,
		"among 5 heads":                      replacing("config.json", `heads": 3`, `heads": 5`),
		"but config.json calls for":          replacing("config.json", "100", "104"),
		"modules.json":                       removing("modules.json"),
		"no Pooling":                         writing("modules.json", "[]"),
		"models.Dense":                       replacing("modules.json", "Transformer", "Dense"),
		"cls_token with mean_tokens":         replacing("1_Pooling/config.json", "false", "true"),
		"neither tokenizer.json nor":         removing("tokenizer.json"),
		`tokenizer "BPE"`:                    replacing("tokenizer.json", "WordPiece", "BPE"),
		`normalizer "NFKC"`:                  unigramWith("Precompiled", "NFKC"),
		`pre-tokenizer "ByteLevel"`:          unigramWith("Metaspace", "ByteLevel"),
		"table of characters is damaged":     unigramWith(`charsmap": ""`, `charsmap": "AAAB"`),
		"entry 0 of the vocabulary":          unigramWith(", -1]", "]"),
		"a token for unknown characters":     unigramWith("unk_id", "other"),
		`"</s>" has the number 500`:          unigramWith(`"id": 3`, `"id": 500`),
		`lacks the token "[CLS]"`:            replacing("tokenizer.json", "[CLS]", "<s>"),
		`"weather" has the number 500`:       replacing("tokenizer.json", `"weather": 5`, `"weather": 500`),
		`"weather" has the number -1`:        replacing("tokenizer.json", `"weather": 5`, `"weather": -1`),
		"no room for text":                   writing("sentence_bert_config.json", `{"max_seq_length": 1}`),
		"Git LFS":                            writing(weights, "version https://git-lfs.github.com/spec/v1\n"),
		"not in the safetensors format":      writing(weights, "<!DOCTYPE html>"),
		"damaged: EOF":                       writing(weights, ""),
		"its header":                         writing(weights, whole[:100]),
		"cut short":                          writing(weights, whole[:len(whole)-1]),
		bias + " is missing":                 func(m *encodertest.Tiny) { delete(m.Tensors, bias) },
		bias + " holds a value that is not":  func(m *encodertest.Tiny) { m.Tensors[bias].Values[3] = float32(math.Inf(1)) },
		"its weights give no usable vector":  func(m *encodertest.Tiny) { m.Tensors[bias].Values[3], m.Tensors[bias].Values[4] = 3e38, 3e38 },
		`"I8" of embeddings.word_embeddings`: func(m *encodertest.Tiny) { m.Type = "I8" },
	} {
		dir := c.write(t)
		if _, err := encoder.Load(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v; want an error that names the folder and says %q", err, want)
		}
	}
}

// FuzzLoad overwrites the start of one of the model's files. For the weights, that is the header.
func FuzzLoad(f *testing.F) {
	tiny := encodertest.NewTiny()
	dir, weights := tiny.Write(f), tiny.Safetensors()
	headerEnd := 8 + binary.LittleEndian.Uint64(weights)
	names := []string{"model.safetensors", "config.json", "modules.json", "1_Pooling/config.json", "tokenizer.json"}
	tiny.Files[names[0]] = string(weights[:headerEnd])
	for i, name := range names {
		f.Add(uint8(i), tiny.Files[name])
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		name := names[int(file)%len(names)]
		write := func(text string) {
			if name == names[0] {
				text += string(weights[headerEnd:])
			}
			testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		write(text)
		defer write(tiny.Files[name])
		if model, err := encoder.Load(dir); err == nil {
			if got := embed(t, model, texts...); len(got[0]) != encodertest.Width {
				t.Errorf("a vector has %d values", len(got[0]))
			}
		}
	})
}
