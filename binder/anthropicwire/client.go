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

// withinOrigin is an option that keeps the SDK's HTTP client from following a redirect to another origin.
var withinOrigin = onConfig(option.RequestOption.Apply, func(config reflect.Value) error {
	if client := fieldOf[*http.Client](config, "HTTPClient"); client != nil {
		*client = origin.Confine(*client)
	}
	return nil
})

// destinationOf returns where service sends its requests. It begins one, and
// fails it while the options are applied, which is before anything is sent.
func destinationOf(service anthropic.BetaMessageService) (target protocol.Target) {
	look := onConfig(option.RequestOption.Apply, func(config reflect.Value) error {
		if base := fieldOf[*url.URL](config, "BaseURL"); base != nil && *base != nil {
			target.Host = (*base).Hostname()
		}
		platform := fieldOf[string](config, "OpenTelemetry", "Platform")
		target.Vertex = platform != nil && *platform == "vertex"
		return errors.New("not to be sent")
	})
	_, _ = service.CountTokens(context.Background(), anthropic.BetaMessageCountTokensParams{}, look)
	return target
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
