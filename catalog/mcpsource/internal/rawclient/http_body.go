package rawclient

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/tidwall/gjson"
)

// A body bounds a response, and shows its messages to a tap as the SDK reads them.
type body struct {
	io.ReadCloser
	link   *Link
	events bool   // it is a stream of server-sent events, not one message
	tap    *tap   // nil if nobody wants the result
	closed func() // called by Close, if it is not nil

	size int    // of the current message
	line []byte // the current line, so far
	data []byte // the current message, so far
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.events && b.tap == nil {
		return n, err // the SDK bounds each event
	}
	if b.size += n; b.size > maxMessageBytes {
		return 0, errTooLarge
	}
	if b.tap == nil {
		return n, err
	}
	if b.events {
		for piece := range bytes.Lines(p[:n]) {
			if b.line = append(b.line, piece...); piece[len(piece)-1] == '\n' {
				b.endLine()
			}
		}
	} else {
		b.data = append(b.data, p[:n]...)
	}
	if err == io.EOF {
		b.endLine()
		b.endMessage()
	}
	return n, err
}

func (b *body) endLine() {
	if data, ok := bytes.CutPrefix(b.line, []byte("data:")); ok {
		b.data = append(b.data, data...)
	} else if len(bytes.TrimSpace(b.line)) == 0 {
		b.endMessage()
	}
	b.line = b.line[:0]
}

func (b *body) endMessage() {
	raw := b.data
	b.data, b.size = b.data[:0], 0
	if result := gjson.GetBytes(raw, "result"); result.IsObject() && json.Valid(raw) {
		b.tap.catch(result.Raw)
		return
	}
	method, params := gjson.GetBytes(raw, "method").Str, []byte(gjson.GetBytes(raw, "params").Raw)
	b.link.notified(method, params)
	if method == methodElicit {
		b.link.questions.heard(gjson.GetBytes(raw, "id").String(), question{params, b.tap.asker})
	}
}

func (b *body) Close() error {
	if b.closed != nil {
		b.closed()
	}
	return b.ReadCloser.Close()
}
