package semantic

import (
	"context"
	"fmt"
	"slices"

	openai "github.com/sashabaranov/go-openai"
)

// Embedder turns texts into vectors that are close when the texts mean much the same.
// It must be safe for concurrent use.
type Embedder interface {
	// Embed returns one vector for each text, in order and all of one length. It returns promptly once ctx is done.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// Model names what makes the vectors. They are cached under this name, so it must change when they do.
	Model() string
}

// OpenAI returns an [Embedder] for a model at any OpenAI-compatible embeddings endpoint.
// It is safe for concurrent use.
func OpenAI(config openai.ClientConfig, model string) Embedder {
	return openAI{openai.NewClientWithConfig(config), model}
}

type openAI struct {
	client *openai.Client
	model  string
}

func (o openAI) Model() string { return o.model }

func (o openAI) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	reply, err := o.client.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: texts, Model: openai.EmbeddingModel(o.model)})
	if err != nil {
		return nil, err
	}
	if len(reply.Data) != len(texts) {
		return nil, fmt.Errorf("the endpoint returned %d vectors for %d texts", len(reply.Data), len(texts))
	}
	// A server that leaves the indexes out, so that all read as zero, answers in order.
	numbered := slices.ContainsFunc(reply.Data, func(e openai.Embedding) bool { return e.Index != 0 })
	vectors := make([][]float32, len(texts))
	for i, item := range reply.Data {
		if numbered {
			i = item.Index
		}
		if i < 0 || i >= len(texts) || vectors[i] != nil {
			return nil, fmt.Errorf("the endpoint returned a repeated or impossible index, %d", i)
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
