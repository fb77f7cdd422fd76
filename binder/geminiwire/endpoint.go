package geminiwire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/protocol/exchange"
	"github.com/toolcrib/toolcrib/internal/protocol/gemini"
	"github.com/toolcrib/toolcrib/internal/retry"
)

// An endpoint is where and how the client would send a request for one model.
//
// We send through the client's HTTP client, which holds its credentials, and not
// through the SDK's methods. Those pass bodies through maps in both directions,
// which reorders schemas and rounds the large integers in a call's arguments.
type endpoint struct {
	client  *http.Client
	model   *url.URL // without the method, such as ":generateContent"
	header  http.Header
	timeout time.Duration
	retries int
}

func newEndpoint(config genai.ClientConfig, name string, retries int) (*endpoint, error) {
	options := config.HTTPOptions
	base, err := url.Parse(options.BaseURL)
	if err != nil || base.Hostname() == "" {
		return nil, errors.New("the client's BaseURL is not a URL such as https://generativelanguage.googleapis.com/")
	}
	e := &endpoint{client: origin.Confine(config.HTTPClient), header: http.Header{}, retries: retries}
	e.model = base.JoinPath(options.APIVersion, resourcePath(config, name))
	for key, values := range options.Headers {
		e.header[http.CanonicalHeaderKey(key)] = values
	}
	e.header.Set("Content-Type", "application/json")
	if config.APIKey != "" {
		e.header.Set("X-Goog-Api-Key", config.APIKey)
	}
	if options.Timeout != nil {
		e.timeout = *options.Timeout
	}
	if retries == 0 && options.RetryOptions != nil && options.RetryOptions.Attempts != nil {
		e.retries = cmp.Or(int(*options.RetryOptions.Attempts)-1, -1) // one attempt means no retry
	}
	return e, nil
}

// resourcePath returns a model's path below the API version, as the SDK reads its name.
func resourcePath(config genai.ClientConfig, name string) string {
	collection, rest, qualified := strings.Cut(name, "/")
	if config.Backend != genai.BackendVertexAI {
		if collection == "models" || collection == "tunedModels" {
			return name
		}
		return "models/" + name
	}
	switch {
	case !qualified:
		name = "publishers/google/models/" + name
	case collection == "projects":
		return name
	case collection != "models" && collection != "publishers":
		name = "publishers/" + collection + "/models/" + rest
	}
	if config.Project == "" || config.Location == "" || config.HTTPOptions.BaseURLResourceScope == genai.ResourceScopeCollection {
		return name
	}
	return "projects/" + config.Project + "/locations/" + config.Location + "/" + name
}

// A watchedClient is the traffic of one call of Generate. It is not safe for concurrent use.
type watchedClient struct {
	*endpoint
	watch     exchange.Watch
	errorBody string // of the latest error response, with keys hidden
}

// send delivers a request, with retries, and returns the body of a successful response.
func (x *watchedClient) send(ctx context.Context, body string, stream bool) (io.ReadCloser, error) {
	method, query := ":generateContent", ""
	if stream {
		method, query = ":streamGenerateContent", "alt=sse"
	}
	address := *x.model
	address.Path, address.RawQuery = address.Path+method, query
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(body))
	if err != nil {
		return nil, x.watch.Failure(err)
	}
	req.Header = x.header.Clone()
	resp, err := retry.New(x, x.retries).Do(req)
	if err != nil {
		return nil, x.watch.Failure(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		_ = resp.Body.Close()
		return nil, x.watch.Failure(apiError(resp, x.errorBody))
	}
	return resp.Body, nil
}

// Do makes one attempt. It turns the hints in an error's body into the headers that package retry obeys.
func (x *watchedClient) Do(req *http.Request) (*http.Response, error) {
	x.errorBody = ""
	resp, err := x.watch.Do(req, x.client.Do)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, err
	}
	body, _ := io.ReadAll(resp.Body) // the watch has put it in memory
	x.errorBody = string(body)
	hint := gemini.ReadRetryHint(x.errorBody)
	if hint.HasWait {
		resp.Header.Set("Retry-After-Ms", strconv.FormatInt(hint.Wait.Milliseconds(), 10))
	}
	if hint.Useless {
		resp.Header.Set("X-Should-Retry", "false")
	}
	return resp, nil
}

// apiError returns the error that the SDK would make of an error response.
func apiError(resp *http.Response, body string) genai.APIError {
	var e genai.APIError
	if json.Unmarshal([]byte(gemini.ErrorIn(body).Raw), &e) != nil || e.Code == 0 {
		return genai.APIError{Code: resp.StatusCode, Status: resp.Status, Message: body}
	}
	return e
}
