package mcpserve

// The SDK ends a connection at the first line that it cannot decode. This file answers such lines itself, and
// lets the SDK see only the others.

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxMessageDepth is how deeply the SDK lets a message nest.
const maxMessageDepth = 1000

// screened returns a transport that outlives a bad line, and reports each one. Other kinds than those that read
// lines are returned as they are.
func screened(transport mcp.Transport, report func(method string, err error)) mcp.Transport {
	s := &screen{report: report}
	switch t := transport.(type) {
	case *mcp.StdioTransport:
		s.in, s.out, s.limit, s.close = bufio.NewReader(os.Stdin), os.Stdout, t.MaxLineLength, os.Stdin.Close
	case *mcp.IOTransport:
		s.in, s.out, s.limit = bufio.NewReader(t.Reader), t.Writer, t.MaxLineLength
		s.close = func() error { return errors.Join(t.Reader.Close(), t.Writer.Close()) }
	default:
		return transport
	}
	s.limit = cmp.Or(s.limit, mcp.DefaultMaxLineLength)
	return &mcp.IOTransport{Reader: io.NopCloser(s), Writer: s, MaxLineLength: -1}
}

// A screen stands between a client's stream and the SDK.
type screen struct {
	in     *bufio.Reader
	limit  int // A negative limit is none.
	report func(method string, err error)
	close  func() error
	// passed has the messages that the SDK has yet to read.
	passed []byte

	mu  sync.Mutex // It is held for each write, which is one whole message.
	out io.Writer
}

func (s *screen) Write(message []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Write(message)
}

func (s *screen) Close() error { return s.close() }

func (s *screen) Read(p []byte) (int, error) {
	for len(s.passed) == 0 {
		s.passed = nil
		if err := s.readLine(); err != nil && len(s.passed) == 0 {
			return 0, err
		}
	}
	n := copy(p, s.passed)
	s.passed = s.passed[n:]
	return n, nil
}

// readLine reads one line, and passes or refuses what is on it. The last line need not be ended.
func (s *screen) readLine() error {
	var line []byte
	var tooLong *envelope
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		if piece, err = s.in.ReadSlice('\n'); tooLong != nil {
			tooLong.add(piece)
		} else if line = append(line, piece...); s.limit >= 0 && len(line) > s.limit {
			tooLong, line = envelopeOf(line), nil
		}
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	switch depth, _ := plain.Measure(line); {
	case tooLong != nil:
		s.refuse(tooLong, jsonrpc.CodeInvalidRequest, fmt.Errorf(textTooLong, s.limit))
	case len(line) == 0:
	case depth > maxMessageDepth:
		s.refuse(envelopeOf(line), jsonrpc.CodeInvalidRequest, fmt.Errorf(textTooDeep, plain.MaxDepth))
	case !json.Valid(line):
		s.refuse(envelopeOf(line), jsonrpc.CodeParseError, errors.New(textNotJSON))
	case line[0] == '[' && gjson.GetBytes(line, "0").Exists():
		// Only one revision had batches. Their messages are answered one by one.
		for _, message := range gjson.ParseBytes(line).Array() {
			s.pass([]byte(message.Raw))
		}
	default:
		s.pass(line)
	}
	return err
}

func (s *screen) pass(message []byte) {
	if !isMessage(message) {
		s.refuse(envelopeOf(message), jsonrpc.CodeInvalidRequest, errors.New(textNotMessage))
		return
	}
	s.passed = append(append(s.passed, message...), '\n')
}

// isMessage reports whether the SDK can decode this valid JSON. Its decoder takes a large buffer for each
// message, so it is not tried on a request of the usual shape.
func isMessage(message []byte) bool {
	var version, method, unusual bool
	for key, value := range gjson.ParseBytes(message).ForEach {
		switch {
		case key.Str == "jsonrpc" && value.Raw == `"2.0"`:
			version = true
		case key.Str == "method" && value.Type == gjson.String:
			method = true
		case key.Str == "id" && (value.Type == gjson.String || value.Raw == strconv.Itoa(int(value.Int()))):
		case key.Str != "params":
			unusual = true
		}
	}
	if version && method && !unusual {
		return true
	}
	_, err := jsonrpc.DecodeMessage(message)
	return err == nil
}

// refuse answers a message that cannot be read, unless it is of a kind that gets no answer.
func (s *screen) refuse(e *envelope, code int64, reason error) {
	message := gjson.ParseBytes(e.text)
	id, method := message.Get("id"), message.Get("method")
	s.report(plain.Short(method.Str, 100), reason)

	answer := map[string]any{"jsonrpc": "2.0", "id": nil}
	if (id.Type == gjson.String || id.Type == gjson.Number) && gjson.Valid(id.Raw) {
		answer["id"] = json.RawMessage(id.Raw)
	}
	switch {
	case message.Get("result").Exists(), message.Get("error").Exists():
		return
	case method.Type == gjson.String && !id.Exists() && gjson.ValidBytes(e.text):
		return
	case method.Str == "tools/call" && answer["id"] != nil:
		// The model wrote the arguments, and is the one that can mend them.
		answer["result"] = map[string]any{"resultType": "complete", "isError": true, "content": failure(fmt.Sprintf(textNotRun, reason)).Content}
	default:
		answer["error"] = &jsonrpc.Error{Code: code, Message: reason.Error()}
	}
	_, _ = s.Write([]byte(plain.JSON(answer) + "\n")) // If the client has gone, the next read says so.
}

// maxEnvelopeBytes is far more than a message's ID and method take.
const maxEnvelopeBytes = 4 << 10

// An envelope is a message with its inner objects and arrays emptied. It keeps the ID and the method of a message
// of any size, also where they follow the params.
type envelope struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func envelopeOf(message []byte) *envelope {
	e := new(envelope)
	e.add(message)
	return e
}

// add reads the next piece of the message.
func (e *envelope) add(piece []byte) {
	for _, c := range piece {
		before := e.depth
		switch {
		case e.escaped:
			e.escaped = false
		case c == '"':
			e.inString = !e.inString
		case e.inString:
			e.escaped = c == '\\'
		case c == '{' || c == '[':
			e.depth++
		case c == '}' || c == ']':
			e.depth--
		}
		if min(before, e.depth) <= 1 && len(e.text) < maxEnvelopeBytes {
			e.text = append(e.text, c)
		}
	}
}
