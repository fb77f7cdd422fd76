package semantic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/internal/retry"
)

// Embedder turns texts into vectors that are close when the texts mean much the same.
// It must be safe for concurrent use.
type Embedder interface {
	// Embed returns one vector for each text, in order and all of one length. It returns promptly once ctx is done.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// Model names what makes the vectors. They are cached under this name, so embedders whose vectors differ,
	// such as two servers that each call their model "local", must not share one.
	Model() string
}

// OpenAI returns an [Embedder] for a model at any OpenAI-compatible embeddings endpoint.
// It retries twice after a rate limit or a passing failure, and is safe for concurrent use.
// Its Model includes the endpoint, since servers give one name to different models.
func OpenAI(config openai.ClientConfig, model string) Embedder {
	config.HTTPClient = retry.New(config.HTTPClient, 0)
	name := model
	if endpoint, err := url.Parse(config.BaseURL); err == nil { // or else no request can be made
		name += " at " + endpoint.Host + strings.TrimRight(endpoint.Path, "/")
	}
	return openAI{openai.NewClientWithConfig(config), model, name}
}

type openAI struct {
	client      *openai.Client
	model, name string
}

func (o openAI) Model() string { return o.name }

// unauthorized reports whether err is a 401, whose text may quote the key in any form.
func unauthorized(err error) bool {
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return e.HTTPStatusCode == http.StatusUnauthorized
	}
	e, ok := errors.AsType[*openai.APIError](err)
	return ok && e.HTTPStatusCode == http.StatusUnauthorized
}

func (o openAI) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	reply, err := o.client.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: texts, Model: openai.EmbeddingModel(o.model)})
	if unauthorized(err) {
		return nil, errors.New("the endpoint refused the key: 401 Unauthorized")
	}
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
