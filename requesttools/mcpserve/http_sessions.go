package mcpserve

// Before 2026-07-28, a client sends a cancellation, or the answer to a question, in an HTTP request of
// its own. The SDK joins that to its call only within a session, which would tie all of a client's
// requests to one replica and to the context of the first. So this file does the joining, and keeps
// nothing once the call has ended.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	// labelHeader is the header that a client repeats in every request. We store nothing under its value.
	labelHeader = "Mcp-Session-Id"
	// A client says only when it connects how it can be asked, so its label starts with these.
	formsMark, linksMark = "ask-", "url-"
)

// oldRevisions serves the requests of clients that speak a revision with sessions.
type oldRevisions struct {
	sdk    http.Handler
	caller func(context.Context) string // It may be nil.

	calls     sync.Map // of messageKey to context.CancelFunc
	questions sync.Map // of messageKey to chan *mcp.ElicitResult
}

// A client is one connection of one caller.
type client struct{ label, caller string }

// A messageKey names a JSON-RPC request to or from a client.
type messageKey struct {
	client
	id string
}

func (o *oldRevisions) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	method, from := gjson.GetBytes(body, "method").Str, o.clientOf(r)
	key := func(idPath string) messageKey { return messageKey{from, gjson.GetBytes(body, idPath).String()} }
	switch {
	case method == "initialize":
		w.Header().Set(labelHeader, newLabel(gjson.GetBytes(body, "params.capabilities").Raw))
	case from.label == "":
		// Without a label, this client's request IDs cannot be told from another's.
	case method == "tools/call" || method == "prompts/get" || method == "resources/read":
		life, cancel := context.WithCancel(r.Context())
		defer cancel()
		if _, taken := o.calls.LoadOrStore(key("id"), cancel); !taken {
			defer o.calls.Delete(key("id"))
		}
		e := &exchange{ResponseWriter: w, old: o, client: from}
		defer e.end()
		w, r = e, r.WithContext(context.WithValue(context.WithValue(r.Context(), lifeKey{}, life), exchangeKey{}, e))
	case method == "notifications/cancelled":
		if cancel, ok := o.calls.Load(key("params.requestId")); ok {
			cancel.(context.CancelFunc)()
		}
	case method == "":
		if answers, ok := o.questions.LoadAndDelete(key("id")); ok {
			var answer *mcp.ElicitResult
			if json.Unmarshal([]byte(gjson.GetBytes(body, "result").Raw), &answer) != nil {
				answer = nil // The client sent an error, or something malformed.
			}
			answers.(chan *mcp.ElicitResult) <- answer
		}
	}
	o.sdk.ServeHTTP(w, r)
}

func (o *oldRevisions) clientOf(r *http.Request) client {
	if o.caller != nil {
		return client{r.Header.Get(labelHeader), o.caller(r.Context())}
	}
	return client{r.Header.Get(labelHeader), callerOf(&mcp.RequestExtra{TokenInfo: auth.TokenInfoFromContext(r.Context()), Header: r.Header})}
}

func newLabel(capabilities string) string {
	var declared mcp.ClientCapabilities
	label := rand.Text()
	if json.Unmarshal([]byte(capabilities), &declared) != nil || declared.Elicitation == nil {
		return label
	}
	if declared.Elicitation.URL != nil {
		label = linksMark + label
	}
	if showsForms(declared.Elicitation) {
		label = formsMark + label
	}
	return label
}

// An exchange is the response to a call, on which a question can be sent between the SDK's own events.
type exchange struct {
	http.ResponseWriter
	old    *oldRevisions
	client client

	mu    sync.Mutex // It is held for each write, which is one whole event.
	ended bool
}

type exchangeKey struct{}

// exchangeOf returns the exchange of the call in ctx, or nil if it has none.
func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

func (e *exchange) Write(event []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended {
		return 0, errors.New("the response has ended")
	}
	return e.ResponseWriter.Write(event)
}

// Flush implements [http.Flusher].
func (e *exchange) Flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.ended {
		_ = http.NewResponseController(e.ResponseWriter).Flush() // If the client has gone, the call is cancelled.
	}
}

func (e *exchange) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended = true
}

// elicitation returns the modes in which the client can be asked, or nil.
func (e *exchange) elicitation() *mcp.ElicitationCapabilities {
	rest, forms := strings.CutPrefix(e.client.label, formsMark)
	var modes mcp.ElicitationCapabilities
	if forms {
		modes.Form = new(mcp.FormElicitationCapabilities)
	}
	if strings.HasPrefix(rest, linksMark) {
		modes.URL = new(mcp.URLElicitationCapabilities)
	} else if !forms {
		return nil
	}
	return &modes
}

// elicit sends a question and waits for its answer, as [mcp.ServerSession.Elicit] does in a session.
func (e *exchange) elicit(ctx context.Context, question *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	key, answers := messageKey{e.client, rand.Text()}, make(chan *mcp.ElicitResult, 1)
	e.old.questions.Store(key, answers)
	defer e.old.questions.Delete(key)

	id, idErr := jsonrpc.MakeID(key.id)
	params, paramsErr := json.Marshal(question)
	message, err := jsonrpc.EncodeMessage(&jsonrpc.Request{ID: id, Method: "elicitation/create", Params: params})
	if err := errors.Join(idErr, paramsErr, err); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(e, "event: message\ndata: %s\n\n", message); err != nil {
		return nil, err
	}
	e.Flush()
	return answerFrom(ctx, answers)
}
