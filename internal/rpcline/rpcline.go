// Package rpcline screens a stream that has one JSON-RPC message on each line. The MCP SDK ends a connection, with
// all its calls, at the first line that it cannot decode, and so must see only the others.
package rpcline

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxDepth is how deeply the SDK lets a message nest.
const maxDepth = 1000

// A Flaw is a line, or a message in a batch, that cannot be read.
type Flaw struct {
	// Reason has the JSON-RPC code for it.
	Reason *jsonrpc.Error
	// Text is the line, or its start if it is too long.
	Text string
	// Envelope is the line with its inner objects and arrays emptied. It may have an ID and a method, and need not be valid.
	Envelope gjson.Result
}

// A Reader passes on the messages that the SDK can decode. It is not safe for concurrent use.
type Reader struct {
	in     *bufio.Reader
	limit  int
	onFlaw func(Flaw) string
	unread string
}

// NewReader returns a reader of lines that have at most limit bytes, or any number if that is negative. It gives each
// flaw to onFlaw, which returns a message to pass on in its place, or "".
func NewReader(in io.Reader, limit int, onFlaw func(Flaw) (substitute string)) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), limit: limit, onFlaw: onFlaw}
}

// Read gives each message with a line's end. Use either this or [Reader.ReadLine].
func (r *Reader) Read(p []byte) (int, error) {
	for r.unread == "" {
		messages, err := r.ReadLine()
		if len(messages) > 0 {
			r.unread = strings.Join(append(messages, ""), "\n")
		} else if err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// ReadLine returns the messages on the next line, if any. The last line need not be ended, so they may come with an error.
func (r *Reader) ReadLine() (messages []string, _ error) {
	var read strings.Builder
	var tooLong *envelope
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		if piece, err = r.in.ReadSlice('\n'); tooLong != nil {
			tooLong.add(string(piece))
			continue
		}
		read.Grow(len(piece)) // It doubles, where Write would add a quarter.
		if read.Write(piece); r.limit >= 0 && read.Len() > r.limit {
			tooLong = envelopeOf(read.String())
		}
	}
	refuse := func(text string, code int64, reason string) {
		e := tooLong
		if e == nil {
			e = envelopeOf(text)
		}
		if substitute := r.onFlaw(Flaw{&jsonrpc.Error{Code: code, Message: reason}, text, gjson.ParseBytes(e.text)}); substitute != "" {
			messages = append(messages, substitute)
		}
	}
	pass := func(message string) {
		if isMessage(message) {
			messages = append(messages, message)
		} else {
			refuse(message, jsonrpc.CodeInvalidRequest, textNotMessage)
		}
	}

	line := strings.TrimSpace(strings.TrimPrefix(read.String(), "\ufeff"))
	switch depth, _ := plain.Measure(line); {
	case tooLong != nil:
		refuse(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf(textTooLong, r.limit))
	case line == "":
	case depth > maxDepth:
		refuse(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf(textTooDeep, maxDepth))
	case !gjson.Valid(line):
		refuse(line, jsonrpc.CodeParseError, textNotJSON)
	case line[0] == '[' && gjson.Get(line, "0").Exists():
		// Only one revision had batches. Their messages are passed on one by one.
		for _, message := range gjson.Parse(line).ForEach {
			pass(message.Raw)
		}
	default:
		pass(line)
	}
	return messages, err
}

// isMessage reports whether the SDK can decode this valid JSON. A message of the usual shape is not decoded twice to find out.
func isMessage(message string) bool {
	var version, method, id, unusual bool
	for key, value := range gjson.Parse(message).ForEach {
		switch {
		case key.Str == "jsonrpc" && value.Raw == `"2.0"`:
			version = true
		case key.Str == "method" && value.Type == gjson.String:
			method = true
		case key.Str == "id" && (value.Type == gjson.String || value.Raw == strconv.Itoa(int(value.Int()))):
			id = true
		case key.Str != "params" && key.Str != "result":
			unusual = true
		}
	}
	if version && (method || id) && !unusual {
		return true
	}
	_, err := jsonrpc.DecodeMessage([]byte(message))
	return err == nil
}
