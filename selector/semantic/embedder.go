package semantic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	openai "github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/internal/lazy"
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
// If the endpoint refuses a batch, it sends smaller ones from then on.
// Its Model includes the endpoint, since servers give one name to different models.
func OpenAI(config openai.ClientConfig, model string) Embedder {
	config.HTTPClient = retry.New(config.HTTPClient, 0)
	name := model
	if endpoint, err := url.Parse(config.BaseURL); err == nil { // or else no request can be made
		name += " at " + endpoint.Host + strings.TrimRight(endpoint.Path, "/")
	}
	return &openAI{client: openai.NewClientWithConfig(config), model: model, name: name}
}

type openAI struct {
	client      *openai.Client
	model, name string
	// batchLimit is a number of texts that the endpoint took after it had refused more, or 0.
	batchLimit atomic.Int64
}

func (o *openAI) Model() string { return o.name }

// Embed halves the batch until the endpoint takes it. Servers limit the texts or the tokens
// of a request, and do not say so in one way.
func (o *openAI) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	limit, halved := cmp.Or(int(o.batchLimit.Load()), len(texts)), false
	for len(vectors) < len(texts) {
		batch := texts[len(vectors):min(len(vectors)+limit, len(texts))]
		got, err := o.request(ctx, batch)
		switch {
		case err == nil:
			vectors = append(vectors, got...)
		case len(batch) > 1 && mayBlameSize(err):
			limit, halved = (len(batch)+1)/2, true
		default:
			return nil, err // The size was not the trouble, so no limit is kept.
		}
	}
	if halved {
		o.batchLimit.Store(int64(limit))
	}
	return vectors, nil
}

var aboutSize = lazy.Regexp(`(?i)batch|too (many|large)`)

// mayBlameSize reports whether fewer texts might pass. Some servers refuse a batch with a 500.
func mayBlameSize(err error) bool {
	switch statusOf(err) {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusInternalServerError:
		return aboutSize().MatchString(err.Error())
	}
	return false
}

// statusOf returns the HTTP status in an error of the SDK, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return e.HTTPStatusCode
	}
	if e, ok := errors.AsType[*openai.APIError](err); ok {
		return e.HTTPStatusCode
	}
	return 0
}

// request embeds texts in one request.
func (o *openAI) request(ctx context.Context, texts []string) ([][]float32, error) {
	reply, err := o.client.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: texts, Model: openai.EmbeddingModel(o.model)})
	if statusOf(err) == http.StatusUnauthorized { // Its text may quote the key in any form.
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
