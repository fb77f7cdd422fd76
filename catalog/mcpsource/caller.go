package mcpsource

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
)

// A Caller is whoever a tool is called for, or a prompt or resource is fetched for.
// Each field may be empty. Its functions must be safe for concurrent use.
type Caller struct {
	// ID is the same in all requests of one user, and differs between users. An older
	// server on a single stream does not say which request a question belongs to. The
	// question is then asked only if all requests in flight have one ID.
	ID string
	// Meta goes into the request's _meta, as trace context does. The protocol's own
	// keys and progressToken are left out.
	Meta map[string]any
	// Ask puts a server's question to the user, and waits for the answer. The question's
	// RequestedSchema is a [encoding/json.RawMessage]. It needs [Options.Elicitation].
	// The words are the server's, so show the user who is asking.
	Ask func(ctx context.Context, server string, question *mcp.ElicitParams) (*mcp.ElicitResult, error)
	// Approve is asked about a prompt or resource that needs approval, by its name or
	// URI. An error refuses it, and so does a nil Approve.
	Approve func(ctx context.Context, server, name string) error
}

// WithCaller returns a context whose requests to servers are made for caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return rawclient.WithCaller(ctx, rawclient.Caller(caller))
}
