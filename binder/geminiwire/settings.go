package geminiwire

import (
	"context"
	"errors"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// encodeSettings returns the body that the SDK would send for config, with the
// client's ExtraBody and ExtrasRequestProvider applied.
//
// The SDK translates a config for each backend, and exports no way to do only that.
// So we begin a request, take its body from the hook that may edit it, and hand back
// one that cannot be encoded. The SDK then gives up before it sends anything.
func encodeSettings(client *genai.Client, name string, config genai.GenerateContentConfig) (string, error) {
	if config.HTTPOptions != nil {
		return "", errors.New("the request sets HTTPOptions; set them on the client")
	}
	var body map[string]any
	config.HTTPOptions = &genai.HTTPOptions{ExtrasRequestProvider: func(built map[string]any) map[string]any {
		body = built
		return map[string]any{"unencodable": func() {}}
	}}
	ctx, cancel := context.WithCancel(context.Background())
	cancel() // a second guard against sending
	if _, err := client.Models.GenerateContent(ctx, name, nil, &config); body == nil {
		return "", err
	}
	if edit := client.ClientConfig().HTTPOptions.ExtrasRequestProvider; edit != nil {
		body = edit(body)
	}
	return plain.Marshal(body)
}
