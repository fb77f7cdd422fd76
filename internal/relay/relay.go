// Package relay carries, in a call's context, the MCP client for which the call is made. The door that serves the
// client puts it there, and the source that calls an MCP server reads it, so that neither imports the other.
package relay

import (
	"context"
	"encoding/json"
)

// A Client is the MCP client behind a request.
type Client struct {
	// ID is the same for all requests of one client, and differs between clients. It is no secret.
	ID string
	// Meta has the members of the request's _meta that are meant for the server, such as traceparent.
	Meta map[string]any
	// Ask puts the question of the named server to the client's user, and waits for the answer. It takes the params of
	// elicitation/create, and returns its result. It fails if the client cannot be asked, and is safe for concurrent use.
	Ask func(ctx context.Context, server string, question json.RawMessage) (answer json.RawMessage, err error)
}

type key struct{}

// With returns a context whose calls are made for client.
func With(ctx context.Context, client *Client) context.Context {
	return context.WithValue(ctx, key{}, client)
}

// From returns the client of ctx, or nil if the call is not made for one.
func From(ctx context.Context) *Client {
	client, _ := ctx.Value(key{}).(*Client)
	return client
}
