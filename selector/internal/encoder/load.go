package encoder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// One of these must be raised with any change to the vectors, so that cached ones are not mixed with new ones.
const (
	// arithmetic is part of every model's name. Raise it for a change that would spoil a tuned threshold.
	arithmetic = 1
	// revision is part of [Model.ID] alone. Raise it for a slighter change.
	revision = 2
)

// These limits are far above any BERT that is worth running on a processor.
const (
	maxWidth  = 1 << 14
	maxLayers = 1 << 7
	maxRows   = 1 << 22 // of an embedding table
)

// architecture is config.json.
type architecture struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionType string  `json:"position_embedding_type"`
	Width        int     `json:"hidden_size"`
	WideWidth    int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	Vocabulary   int     `json:"vocab_size"`
	TokenTypes   int     `json:"type_vocab_size"`
	Padding      int     `json:"pad_token_id"`
	Epsilon      float64 `json:"layer_norm_eps"`
}

// firstPosition returns the position of a text's first token. That is all that XLM-RoBERTa changes in BERT.
func (a architecture) firstPosition() int {
	if a.Type == "xlm-roberta" {
		return a.Padding + 1
	}
	return 0
}

// Load reads the model in a sentence-transformers folder.
func Load(dir string) (*Model, error) {
	m, err := load(&folder{dir: dir, seen: sha256.New()})
	if err != nil {
		return nil, fmt.Errorf("the model in %s: %w", dir, err)
	}
	return m, nil
}

func load(f *folder) (*Model, error) {
	if _, err := os.Stat(f.dir); err != nil {
		return nil, err
	}
	a, err := f.readArchitecture()
	if err != nil {
		return nil, err
	}
	var input struct {
		MaxTokens int  `json:"max_seq_length"`
		Lowercase bool `json:"do_lower_case"`
	}
	if err := optional(f.readJSON("sentence_bert_config.json", &input)); err != nil {
		return nil, err
	}
	positions := a.Positions - a.firstPosition()
	m := &Model{width: a.Width, heads: a.Heads, firstPosition: a.firstPosition(), maxTokens: min(cmp.Or(input.MaxTokens, positions), positions)}
	m.workspaces.New = func() any { return new(workspace) }
	if m.maxTokens < 3 {
		return nil, fmt.Errorf("a limit of %d tokens leaves no room for text", m.maxTokens)
	}
	if m.pooling, err = f.readPooling(); err != nil {
		return nil, err
	}
	var beside errgroup.Group // A large vocabulary takes nearly as long to read as the weights.
	beside.Go(func() (err error) {
		m.tokenizer, err = f.readTokenizer(a.Vocabulary, input.Lowercase)
		return err
	})
	checksum, err := m.readWeights(filepath.Join(f.dir, "model.safetensors"), a)
	if err := beside.Wait(); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("model.safetensors: %w", err)
	}
	m.name = fmt.Sprintf("local-%d-%x-%08x", arithmetic, f.seen.Sum(nil)[:8], checksum)
	return m, m.tryOut()
}

func (f *folder) readArchitecture() (architecture, error) {
	const name = "config.json"
	a := architecture{Activation: "gelu", PositionType: "absolute", TokenTypes: 2, Padding: 1, Epsilon: 1e-12}
	err := f.readJSON(name, &a)
	within := func(limit int, sizes ...int) bool { return slices.Min(sizes) > 0 && slices.Max(sizes) <= limit }
	switch {
	case err != nil:
	case a.Type != "bert" && a.Type != "xlm-roberta":
		err = unsupported(name, "the model type", a.Type, "bert and xlm-roberta")
	case a.Activation != "gelu":
		err = unsupported(name, "the activation", a.Activation, "gelu")
	case a.PositionType != "absolute":
		err = unsupported(name, "the position embedding", a.PositionType, "absolute")
	case !within(maxWidth, a.Width, a.WideWidth, a.Heads, a.Positions, a.TokenTypes, a.firstPosition()+1) ||
		!within(maxLayers, a.Layers) || !within(maxRows, a.Vocabulary):
		err = fmt.Errorf("%s: a size is missing or too large: %+v", name, a)
	case a.Epsilon < 0:
		err = fmt.Errorf("%s: layer_norm_eps is negative", name)
	case a.Width%a.Heads != 0:
		err = fmt.Errorf("%s: a hidden_size of %d cannot be divided among %d heads", name, a.Width, a.Heads)
	}
	return a, err
}

// readWeights fills in the model's weights, and returns a checksum of them.
func (m *Model) readWeights(path string, a architecture) (uint32, error) {
	t, err := openTensors(path)
	if err != nil {
		return 0, err
	}
	defer t.close()
	norm := func(name string) kernel.Norm {
		return kernel.NewNorm(t.vector(name+".weight", a.Width), t.vector(name+".bias", a.Width), a.Epsilon)
	}
	// linear joins layers that have one input into a layer with all their outputs.
	linear := func(outputs, inputs int, names ...string) *kernel.Matrix {
		var weights []string
		var biases []float32
		for _, name := range names {
			weights, biases = append(weights, name+".weight"), append(biases, t.vector(name+".bias", outputs)...)
		}
		matrix := t.matrix(outputs, inputs, weights...)
		matrix.SetBiases(biases)
		return matrix
	}

	m.words = t.words("embeddings.word_embeddings.weight", a.Vocabulary, a.Width)
	m.positions = t.rows("embeddings.position_embeddings.weight", a.Positions, a.Width)
	types := t.rows("embeddings.token_type_embeddings.weight", a.TokenTypes, a.Width)
	m.embeddingNorm = norm("embeddings.LayerNorm")
	for i := range a.Layers {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		m.layers = append(m.layers, layer{
			queryKeyValue: linear(a.Width, a.Width, at+"attention.self.query", at+"attention.self.key", at+"attention.self.value"),
			merge:         linear(a.Width, a.Width, at+"attention.output.dense"),
			attentionNorm: norm(at + "attention.output.LayerNorm"),
			widen:         linear(a.WideWidth, a.Width, at+"intermediate.dense"),
			narrow:        linear(a.Width, a.WideWidth, at+"output.dense"),
			outputNorm:    norm(at + "output.LayerNorm"),
		})
	}
	if t.err != nil {
		return 0, t.err
	}
	for position := range a.Positions {
		for i, x := range types.Row(0) {
			m.positions.Row(position)[i] += x
		}
	}
	return t.checksum, nil
}

// tryOut embeds a text, so that weights which give no usable vector fail now and not in every search.
func (m *Model) tryOut() error {
	vectors, err := m.Embed(context.Background(), []string{"a"})
	if err != nil {
		return err
	}
	if spread := slices.Max(vectors[0]) - slices.Min(vectors[0]); !(spread > 0 && spread <= math.MaxFloat32) { // which a NaN fails too
		return errors.New("model.safetensors: the file is damaged: its weights give no usable vector")
	}
	return nil
}
