// Package canned is an in-memory HTTP client for the wires' tests. It gives
// responses that were written beforehand, however odd, and opens no socket.
package canned

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// URL is a base URL for a [Client], which never dials it.
const URL = "http://provider.invalid"

// A Client gives its responses in order, and then the last one again. It is not safe for concurrent use.
type Client struct {
	Responses []Response
	Requests  []Request
}

// A Response has the status 200 unless it says otherwise.
type Response struct {
	Status     int
	RetryAfter string
	Body       string
}

// A Request is what a [Client] was sent.
type Request struct {
	URL    *url.URL
	Header http.Header
	Body   gjson.Result
}

// New returns a client that answers with these bodies.
func New(bodies ...string) *Client {
	c := new(Client)
	for _, body := range bodies {
		c.Responses = append(c.Responses, Response{Body: body})
	}
	return c
}

// Do answers req.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	r := c.Responses[min(len(c.Requests), len(c.Responses)-1)]
	c.Requests = append(c.Requests, Request{req.URL, req.Header, gjson.ParseBytes(body)})
	header := http.Header{"Content-Type": {"application/json"}}
	if r.RetryAfter != "" {
		header.Set("Retry-After", r.RetryAfter)
	}
	return &http.Response{StatusCode: cmp.Or(r.Status, http.StatusOK), Header: header, Body: io.NopCloser(strings.NewReader(r.Body)), Request: req}, nil
}

// Sent returns the JSON at a gjson path in the last request, or "".
func (c *Client) Sent(path string) string { return c.Requests[len(c.Requests)-1].Body.Get(path).Raw }

// Stream returns the body that sends these events, each named after its type if it has one.
func Stream(events ...string) string {
	var b strings.Builder
	for _, event := range events {
		if kind := gjson.Get(event, "type").Str; kind != "" {
			b.WriteString("event: " + kind + "\n")
		}
		b.WriteString("data: " + event + "\n\n")
	}
	return b.String()
}

// FaultOf returns the fault that a wire made of a response, or "" if err has none.
func FaultOf(err error) wire.Fault {
	if failed, ok := errors.AsType[*wire.ModelError](err); ok {
		return failed.Fault
	}
	return ""
}

// Picture returns a PNG image that is this many pixels wide, and one high.
func Picture(width int) catalog.Part {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))) // A buffer takes any write.
	return catalog.Part{MediaType: "image/png", Data: file.Bytes()}
}
