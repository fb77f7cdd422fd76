package mcpserve

// From 2026-07-28, a client repeats some arguments in Mcp-Param headers, on which a gateway may route or authorize.
// The SDK compares the two only for the tools of its own list, so this file does it for ours.

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// checkParamHeaders fails, and has the HTTP request refused, if its headers and its arguments differ.
func (r *toolCall) checkParamHeaders(ctx context.Context) error {
	response, ok := ctx.Value(refusableKey{}).(*refusable)
	tool := r.named(r.params.Name)
	if !ok || tool == nil {
		return nil
	}
	// A client learns from the list which headers to send, and so need send none for a tool that is not in it.
	listed := slices.Contains(r.offer.Load().Pinned, tool.ID())
	header := differingHeader(gjson.Parse(tool.Definition().Schema), gjson.ParseBytes(r.params.Arguments), r.GetExtra().Header, listed)
	if header == "" {
		return nil
	}
	mismatch := &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: fmt.Sprintf(textHeaderMismatch, header)}
	response.refusal.Store(mismatch)
	return clientError{mismatch}
}

// differingHeader returns the name of a header that does not say what its argument does, or "".
func differingHeader(schema, arguments gjson.Result, headers http.Header, required bool) string {
	for name, property := range schema.Get("properties").ForEach {
		argument := arguments.Get(gjson.Escape(name.Str))
		if suffix := property.Get("x-mcp-header").Str; suffix != "" {
			header := "Mcp-Param-" + suffix
			values := headers.Values(header)
			if len(values) == 0 && required && argument.Type != gjson.Null || len(values) > 1 || len(values) == 1 && !says(values[0], argument) {
				return header
			}
		}
		if header := differingHeader(property, argument, headers, required); header != "" {
			return header
		}
	}
	return ""
}

// says reports whether a header has an argument's value.
func says(header string, argument gjson.Result) bool {
	if encoded, ok := strings.CutPrefix(header, "=?base64?"); ok && strings.HasSuffix(encoded, "?=") {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
		if err != nil {
			return false
		}
		header = string(decoded)
	} else if strings.ContainsFunc(header, func(c rune) bool { return c > '~' }) {
		return false
	}
	switch argument.Type {
	case gjson.String, gjson.True, gjson.False:
		return header == argument.String()
	case gjson.Number:
		const largestExact = 1<<53 - 1
		n, err := strconv.ParseFloat(header, 64)
		return err == nil && n == argument.Num && max(n, -n) <= largestExact
	}
	return false
}

// A refusable is a response that can still become a refusal with status 400, which the SDK gives to no error of ours
// about headers.
type refusable struct {
	http.ResponseWriter
	refusal atomic.Pointer[jsonrpc.Error]
}

type refusableKey struct{}

// serveRefusably has sdk answer a request, unless the call turns out to be one to refuse.
func serveRefusably(sdk http.Handler, w http.ResponseWriter, r *http.Request, body []byte) {
	response := &refusable{ResponseWriter: w}
	sdk.ServeHTTP(response, r.WithContext(context.WithValue(r.Context(), refusableKey{}, response)))
	if reason := response.refusal.Load(); reason != nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, plain.JSON(map[string]any{"jsonrpc": "2.0", "id": json.RawMessage(gjson.GetBytes(body, "id").Raw), "error": reason}))
	}
}

func (r *refusable) Write(p []byte) (int, error) {
	if r.refusal.Load() != nil {
		return len(p), nil //nolint:nilerr // The refusal is written in place of the SDK's answer.
	}
	return r.ResponseWriter.Write(p)
}

// Flush implements [http.Flusher].
func (r *refusable) Flush() {
	if r.refusal.Load() == nil {
		_ = http.NewResponseController(r.ResponseWriter).Flush() // If the client has gone, the call is cancelled.
	}
}
