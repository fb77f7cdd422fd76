package anthropicwire

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

// The SDK's package vertex would bring in Google's client libraries, so the test marks the platform as that package does.
func TestVertexIsKnownBehindAGateway(t *testing.T) {
	onVertex := onConfig(option.RequestOption.Apply, func(config reflect.Value) error {
		config.FieldByName("OpenTelemetry").FieldByName("Platform").SetString("vertex")
		return nil
	})
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), onVertex, option.WithBaseURL(canned.URL), option.WithHTTPClient(canned.New()))
	testkit.Equal(t, testkit.Must(setupOf(client.Beta.Messages)).target, protocol.Target{Host: "provider.invalid", Vertex: true})
}

func TestAnSDKThatHidesItsHTTPClientIsRefused(t *testing.T) {
	_, err := readSetup(reflect.ValueOf(&struct{ Renamed *http.Client }{}).Elem())
	testkit.Equal(t, err, errUnknownSDK)
}
