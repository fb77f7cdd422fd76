package encodertest

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// The tiny model's sizes. They are awkward on purpose, so that no row fills its vector registers.
const (
	Width     = 72
	WideWidth = 100
	Heads     = 3
	Layers    = 2
	Positions = 48
)

// Tiny is a small BERT with random weights, in which "umbrella" means the same as "weather".
// A test may change it before writing it. It is not safe for concurrent use.
type Tiny struct {
	// Vocabulary lists the tokens in order: a few words, and letters and digits to spell others with.
	Vocabulary []string
	// Files holds the text files by name.
	Files map[string]string
	// Tensors holds the weights by name.
	Tensors map[string]Tensor
	// Type is the safetensors type that AppendValue writes.
	Type        string
	AppendValue func(data []byte, value float32) []byte
}

// Tensor is one of a model's weights, row by row.
type Tensor struct {
	Shape  []int
	Values []float32
}

// NewTiny returns the same model every time.
func NewTiny() *Tiny {
	m := &Tiny{
		Vocabulary: strings.Fields("[PAD] [UNK] [CLS] [SEP] [MASK] weather umbrella forecast mail send compress files Weather : . ,"),
		Tensors:    map[string]Tensor{},
		Type:       "F32",
		AppendValue: func(data []byte, value float32) []byte {
			return binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
		},
	}
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		m.Vocabulary = append(m.Vocabulary, string(r), "##"+string(r))
	}
	m.addFiles()
	m.addTensors()
	return m
}

func (m *Tiny) addFiles() {
	var numbered []string
	for id, token := range m.Vocabulary {
		numbered = append(numbered, fmt.Sprintf("%q: %d", token, id))
	}
	m.Files = map[string]string{
		"config.json": fmt.Sprintf(`{"model_type": "bert", "hidden_act": "gelu", "hidden_size": %d, "intermediate_size": %d,
			"num_attention_heads": %d, "num_hidden_layers": %d, "max_position_embeddings": %d, "vocab_size": %d}`,
			Width, WideWidth, Heads, Layers, Positions, len(m.Vocabulary)),
		"modules.json": `[{"path": "", "type": "sentence_transformers.models.Transformer"},
			{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]`,
		"1_Pooling/config.json": `{"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true}`,
		"tokenizer.json": `{"added_tokens": [{"id": 3, "content": "[SEP]"}], "pre_tokenizer": {"type": "BertPreTokenizer"},
			"normalizer": {"type": "BertNormalizer", "lowercase": true, "handle_chinese_chars": true},
			"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
				"vocab": {` + strings.Join(numbered, ", ") + `}}}`,
	}
}

func (m *Tiny) addTensors() {
	chance := rand.New(rand.NewPCG(1, 2))
	// Values are multiples of 1/128 below 2, which every supported type holds exactly.
	add := func(name string, centre, spread int, shape ...int) {
		count := 1
		for _, n := range shape {
			count *= n
		}
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(centre+chance.IntN(2*spread+1)-spread) / 128
		}
		m.Tensors[name] = Tensor{shape, values}
	}
	linear := func(name string, spread, outputs, inputs int) {
		add(name+".weight", 0, spread, outputs, inputs)
		add(name+".bias", 0, 12, outputs)
	}
	norm := func(name string) {
		add(name+".weight", 128, 32, Width)
		add(name+".bias", 0, 12, Width)
	}
	const words = "embeddings.word_embeddings.weight"
	add(words, 0, 128, len(m.Vocabulary), Width)
	meaning := func(word string) []float32 {
		return m.Tensors[words].Values[slices.Index(m.Vocabulary, word)*Width:][:Width]
	}
	copy(meaning("umbrella"), meaning("weather"))
	add("embeddings.position_embeddings.weight", 0, 24, Positions, Width)
	add("embeddings.token_type_embeddings.weight", 0, 24, 2, Width)
	norm("embeddings.LayerNorm")
	for i := range Layers {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		linear(at+"attention.self.query", 32, Width, Width)
		linear(at+"attention.self.key", 32, Width, Width)
		linear(at+"attention.self.value", 24, Width, Width)
		linear(at+"attention.output.dense", 12, Width, Width)
		norm(at + "attention.output.LayerNorm")
		linear(at+"intermediate.dense", 32, WideWidth, Width)
		linear(at+"output.dense", 12, Width, WideWidth)
		norm(at + "output.LayerNorm")
	}
}

// Write writes the model to a new folder, which it returns. An entry in Files goes before the generated weights.
func (m *Tiny) Write(tb testing.TB) string {
	tb.Helper()
	files := fstest.MapFS{"model.safetensors": {Data: m.Safetensors()}}
	for name, text := range m.Files {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := tb.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Safetensors returns the file of weights.
func (m *Tiny) Safetensors() []byte {
	entries := []string{`"__metadata__":{"format":"pt"}`}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(m.Tensors)) {
		start := len(data)
		for _, value := range m.Tensors[name].Values {
			data = m.AppendValue(data, value)
		}
		shape := strings.ReplaceAll(fmt.Sprint(m.Tensors[name].Shape), " ", ",")
		entries = append(entries, fmt.Sprintf(`%q:{"dtype":%q,"shape":%s,"data_offsets":[%d,%d]}`, name, m.Type, shape, start, len(data)))
	}
	header := "{" + strings.Join(entries, ",") + "}"
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}
