package responses

import (
	"cmp"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// An item is what we read of one item of input or output.
type item struct {
	raw                    string // "" if it is not an object
	id, kind, role, status string
	content                gjson.Result // or the output of a result
	call                   wire.Call    // of a call, and the ID alone of a result
}

func (it item) isCall() bool { return it.kind == "function_call" }

func readItem(v gjson.Result) item {
	if !v.IsObject() {
		return item{}
	}
	it := item{raw: v.Raw}
	typed := false // of two types the first counts, as it does for the writer
	for key, member := range v.ForEach {
		switch key.Str {
		case "type":
			if !typed {
				it.kind, typed = member.Str, true
			}
		case "id":
			it.id = member.Str
		case "role":
			it.role = member.Str
		case "status":
			it.status = member.Str
		case "content", "output":
			it.content = member
		case "call_id":
			it.call.ID = member.Str
		case "name":
			it.call.Name = member.Str
		case "arguments":
			it.call.Arguments = protocol.Text(member)
		}
	}
	return it
}

// replyOf returns the text and calls of one reply's items.
func replyOf(items []item) wire.Message {
	var texts []string
	var calls []wire.Call
	for _, it := range items {
		switch it.kind {
		case "function_call":
			calls = append(calls, it.call)
		case "message", "":
			if text := openai.ContentText(it.content); text != "" {
				texts = append(texts, text)
			}
		}
	}
	m := protocol.Reply(strings.Join(texts, "\n"))
	m.Calls = calls
	return m
}

func listOf(items []item) string {
	raw := make([]string, len(items))
	for i, it := range items {
		raw[i] = it.raw
	}
	return protocol.Array(raw)
}

func (c *Codec) readReply(req *wire.Request, body io.ReadCloser) (wire.Response, error) {
	s := stream{req: req}
	whole, err := protocol.ReadBody(body, s.take)
	switch {
	case err != nil && !whole.Exists():
		return wire.Response{}, err
	case whole.Exists():
		resp, failed := c.response(whole, whole.Get("status").Str, readItems(whole.Get("output")))
		protocol.PassText(req, resp.Message.Text())
		return resp, cmp.Or(err, failed)
	case !s.final.IsObject():
		return wire.Response{}, protocol.Broken(protocol.ErrCut)
	}
	items, doubt := s.items()
	resp, err := c.response(s.final, s.status, items)
	return resp, cmp.Or(err, doubt, protocol.CheckDistinct(resp.Message.Calls))
}

func readItems(list gjson.Result) []item {
	var items []item
	for _, v := range list.Array() {
		if v.IsObject() {
			items = append(items, readItem(v))
		}
	}
	return items
}

func (c *Codec) response(body gjson.Result, status string, items []item) (wire.Response, error) {
	reason := body.Get("incomplete_details.reason").Str
	resp := wire.Response{
		ID: body.Get("id").Str, Model: body.Get("model").Str, Finish: cmp.Or(reason, status),
		Usage: openai.Usage(body.Get("usage"), "input_tokens", "output_tokens"),
	}
	if err := protocol.Reported(body.Get("error")); err != nil {
		return resp, err
	}
	if len(items) == 0 && !body.Get("output").IsArray() {
		return resp, protocol.Fail(wire.FaultMalformed, "the response has no output")
	}
	var e protocol.Editor
	for i, it := range items {
		if refusal := gjson.Get(it.raw, `content.#(type=="refusal").refusal`); refusal.Exists() {
			resp.Message = protocol.Reply(refusal.Str)
			return resp, protocol.Fail(wire.FaultRefused, refusal.Str)
		}
		if it.isCall() && it.status == "incomplete" {
			status = "incomplete"
		}
		items[i].raw = e.Delete(it.raw, "created_by") // it is refused as input
	}
	resp.Message = replyOf(items)
	resp.Message.Native = wire.Native{Origin: c.origin, JSON: listOf(items), Context: c.context}
	switch {
	case e.Err() != nil:
		return resp, protocol.Broken(e.Err())
	case reason == "content_filter":
		return resp, protocol.Fail(wire.FaultRefused, reason)
	case status == "incomplete":
		return resp, protocol.Fail(wire.FaultTruncated, "")
	case status != "completed" && status != "":
		return resp, protocol.Fail(wire.FaultUnavailable, "the response is "+status)
	}
	return resp, nil
}
