package anthropicwire

// The SDK's client is a list of opaque options, and has no way to ask where it sends
// requests or which HTTP client it uses. An option can see both in the SDK's
// configuration. That type is internal, so this file reads its fields by name.

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"reflect"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A clientSetup is what an SDK's client has been configured with.
type clientSetup struct {
	target protocol.Target
	// httpClient is nil if the app has given a type of its own, which has its own policy on redirects.
	httpClient *http.Client
}

var errUnknownSDK = errors.New("this version of Anthropic's SDK hides its HTTP client, so a key could follow a redirect; upgrade toolcrib")

// setupOf begins a request, and fails it while the options are applied, which is before anything is sent.
func setupOf(service anthropic.BetaMessageService) (setup clientSetup, err error) {
	looked := errors.New("not to be sent")
	look := onConfig(option.RequestOption.Apply, func(config reflect.Value) error {
		setup, err = readSetup(config)
		return looked
	})
	if _, flaw := service.CountTokens(context.Background(), anthropic.BetaMessageCountTokensParams{}, look); !errors.Is(flaw, looked) {
		return setup, flaw // An option of the app's has failed first.
	}
	return setup, err
}

func readSetup(config reflect.Value) (setup clientSetup, _ error) {
	if base := fieldOf[*url.URL](config, "BaseURL"); base != nil && *base != nil {
		setup.target.Host = (*base).Hostname()
	}
	platform := fieldOf[string](config, "OpenTelemetry", "Platform")
	setup.target.Vertex = platform != nil && *platform == "vertex"

	client, ownType := fieldOf[*http.Client](config, "HTTPClient"), config.FieldByName("CustomHTTPDoer")
	if client == nil || !ownType.IsValid() {
		return setup, errUnknownSDK
	}
	if ownType.IsZero() {
		setup.httpClient = *client
	}
	return setup, nil
}

// withinOrigin returns the options that keep requests from following a redirect to another origin.
// All requests must share them, because the SDK gets and keeps a token for each HTTP client that it sees.
func (s clientSetup) withinOrigin() []option.RequestOption {
	if s.httpClient == nil {
		return nil
	}
	return []option.RequestOption{option.WithHTTPClient(origin.Confine(s.httpClient))}
}

// onConfig returns an option that runs visit. Its first argument only tells the compiler the configuration's type.
func onConfig[Config any](_ func(option.RequestOption, *Config) error, visit func(config reflect.Value) error) configVisitor[Config] {
	return visit
}

type configVisitor[Config any] func(config reflect.Value) error

// Apply implements [option.RequestOption].
func (visit configVisitor[Config]) Apply(config *Config) error {
	return visit(reflect.ValueOf(config).Elem())
}

// fieldOf returns the address of a nested field, or nil if this version of the SDK lacks it.
func fieldOf[T any](value reflect.Value, path ...string) *T {
	for _, name := range path {
		if value.Kind() != reflect.Struct {
			return nil
		}
		value = value.FieldByName(name)
	}
	if !value.CanAddr() {
		return nil
	}
	field, _ := reflect.TypeAssert[*T](value.Addr())
	return field
}
