package mcpserve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/rpcline"
)

// screened returns a transport that outlives a bad line, and answers and reports each one. Other kinds than those that
// read lines are returned as they are.
func screened(transport mcp.Transport, report func(method string, err error)) mcp.Transport {
	var in io.Reader
	var limit int
	s := &screen{report: report}
	switch t := transport.(type) {
	case *mcp.StdioTransport:
		in, s.out, limit, s.close = os.Stdin, os.Stdout, t.MaxLineLength, os.Stdin.Close
	case *mcp.IOTransport:
		in, s.out, limit = t.Reader, t.Writer, t.MaxLineLength
		s.close = func() error { return errors.Join(t.Reader.Close(), t.Writer.Close()) }
	default:
		return transport
	}
	lines := rpcline.NewReader(in, cmp.Or(limit, mcp.DefaultMaxLineLength), func(flaw rpcline.Flaw) string {
		s.refuse(flaw)
		return ""
	})
	return &mcp.IOTransport{Reader: io.NopCloser(lines), Writer: s, MaxLineLength: -1}
}

// A screen writes to a client's stream, for the SDK and about the lines that the SDK does not see.
type screen struct {
	report func(method string, err error)
	close  func() error

	mu  sync.Mutex // It is held for each write, which is one whole message.
	out io.Writer
}

func (s *screen) Write(message []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Write(message)
}

func (s *screen) Close() error { return s.close() }

// refuse answers a message that cannot be read, unless it is of a kind that gets no answer.
func (s *screen) refuse(flaw rpcline.Flaw) {
	message := flaw.Envelope
	id, method := message.Get("id"), message.Get("method")
	s.report(plain.Short(method.Str, 100), flaw.Reason)

	answer := map[string]any{"jsonrpc": "2.0", "id": nil}
	if (id.Type == gjson.String || id.Type == gjson.Number) && gjson.Valid(id.Raw) {
		answer["id"] = json.RawMessage(id.Raw)
	}
	switch {
	case message.Get("result").Exists(), message.Get("error").Exists():
		return
	case method.Type == gjson.String && !id.Exists() && gjson.Valid(message.Raw):
		return
	case method.Str == "tools/call" && answer["id"] != nil:
		// The model wrote the arguments, and is the one that can mend them.
		answer["result"] = map[string]any{"resultType": "complete", "isError": true, "content": failure(fmt.Sprintf(textNotRun, flaw.Reason)).Content}
	default:
		answer["error"] = flaw.Reason
	}
	_, _ = s.Write([]byte(plain.JSON(answer) + "\n")) // If the client has gone, the next read says so.
}
