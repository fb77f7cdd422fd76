package anthropic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

const (
	inlineToolsBeta     = "inline-tools-2026-09-15"
	toolChangesBeta     = "mid-conversation-tool-changes-2026-07-01"
	thinkingBindingBeta = "thinking-binding-controls-2026-08-01"

	maxBreakpoints = 4
	maxLateTools   = 10_000
)

// reader reads a request to Anthropic's Messages API.
type reader struct {
	*provider.Request
	claude int // the model's version, or 0 if its name does not say
	betas  []string

	declared    map[string]definition // in tools
	known       map[string]definition // in tools, or defined inline so far
	eager, late int                   // how many tools are in the prefix, and how many are not
	inline      bool                  // whether a message defines a tool
	breakpoints int
	lastKind    string          // the type of the block before
	binding     provider.Digest // what a thinking block at this point is bound to
}

func newReader(req *provider.Request) *reader {
	return &reader{
		Request:  req,
		claude:   provider.Version(req.Model, "claude-"),
		betas:    strings.Split(strings.ReplaceAll(strings.Join(req.Header.Values("Anthropic-Beta"), ","), " ", ""), ","),
		declared: map[string]definition{},
		known:    map[string]definition{},
	}
}

func (r *reader) read() {
	if !r.Body.Get("max_tokens").Exists() && !r.Counting {
		r.Reject("max_tokens: Field required")
	}
	if r.OnCloud {
		r.readCloudFields()
	}
	r.readTools()
	tools, deferring := len(r.Segments)-1, r.late > 0
	for i, block := range r.Body.Get("system").Array() {
		if block.Raw != `""` {
			r.readBlock(fmt.Sprintf("system.%d", i), scripted.RoleSystem, block, true)
		}
	}
	// These settings void cached messages, but do not unbind thinking.
	r.Push(provider.Segment{Key: provider.Hash(provider.Compact(r.Body.Get("[tool_choice,thinking,output_config.effort]"))), Joined: true})
	r.readMessages(r.Body.Get("messages").Array())
	r.readChoice(r.Body.Get("tool_choice"))
	r.checkImageSizes()

	// The provider's own preamble changes with the first tool, and with the first deferred one.
	preamble := provider.Hash(fmt.Sprint(r.eager > 0 || r.inline, deferring))
	r.Segments[tools].Key = r.Segments[tools].Key.Then(preamble)
	if r.marked(r.Body) {
		r.Segments[len(r.Segments)-1].Breakpoint = true
	}
	if r.breakpoints > maxBreakpoints {
		r.Reject("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, r.breakpoints)
	}
	if r.late > maxLateTools {
		r.RejectAs("available_tools_limit_exceeded", "At most %d tools may be deferred or added. Found %d.", maxLateTools, r.late)
	}
}

// readCloudFields reads what Google Cloud takes in the body instead of in headers.
func (r *reader) readCloudFields() {
	if r.Body.Get("anthropic_version").Str == "" && !r.Counting {
		r.Reject("anthropic_version: Field required")
	}
	for _, beta := range r.Body.Get("anthropic_beta").Array() {
		r.betas = append(r.betas, beta.Str)
	}
}

// marked counts a block's cache marker, and reports whether it has one.
func (r *reader) marked(block gjson.Result) bool {
	if !block.IsObject() || !block.Get("cache_control").IsObject() {
		return false
	}
	r.breakpoints++
	return true
}

// bind appends a segment that later thinking blocks are bound to.
func (r *reader) bind(s provider.Segment) {
	r.binding = r.binding.Then(s.Key)
	r.Push(s)
}

func (r *reader) readMessages(messages []gjson.Result) {
	if len(messages) == 0 {
		r.Reject("messages: at least one message is required")
	}
	var previous scripted.Role
	for i, m := range messages {
		at := fmt.Sprintf("messages.%d", i)
		role := scripted.Role(m.Get("role").Str)
		r.checkOrder(at, previous, role)
		previous = role

		body := m.Get("content")
		blocks := body.Array()
		if len(blocks) == 0 || body.Raw == `""` {
			finalAssistant := role == scripted.RoleAssistant && i == len(messages)-1
			if !finalAssistant && !m.Get("output_config").IsObject() {
				r.Reject("%s: all messages must have non-empty content except for the optional final assistant message", at)
			}
			continue
		}
		clears := m.Get("clear_at").Type != gjson.Null
		for j, block := range blocks {
			if _, text := provider.TextOf(block); clears && !text {
				r.Reject("%s: clear_at cannot be set on a message that changes tools", at)
			}
			r.readBlock(fmt.Sprintf("%s.content.%d", at, j), role, block, j == 0)
		}
	}
	if !r.checkResumption(previous == scripted.RoleAssistant) { // A turn that is resumed may have made calls already.
		r.Settled("the end of messages")
	}
}

// checkOrder applies the rules on which role may follow which. Adjacent messages of one role
// count as one.
func (r *reader) checkOrder(at string, previous, role scripted.Role) {
	switch role {
	case scripted.RoleSystem:
		if !r.takesSystemMessages() {
			r.Reject("%s: %s does not support system messages or tool changes in messages", at, r.Model)
		}
		if previous != scripted.RoleUser && previous != scripted.RoleSystem {
			r.Reject("%s: a system message must directly follow a user message", at)
		}
	case scripted.RoleUser:
		if previous == scripted.RoleSystem {
			r.Reject("%s: a system message must be last, or be followed by an assistant message", at)
		}
	case scripted.RoleAssistant:
	default:
		r.Reject("%s: invalid role %q", at, role)
	}
	if previous == scripted.RoleUser && role != scripted.RoleUser {
		r.Settled(at)
	}
}

// takesSystemMessages gives a model whose name has no version the benefit of the doubt.
func (r *reader) takesSystemMessages() bool {
	switch {
	case r.claude == 0:
		return true
	case strings.Contains(r.Model, "sonnet"), strings.Contains(r.Model, "haiku"):
		return r.claude >= 505
	}
	return r.claude >= 408
}

// blockRoles says which role may hold each restricted type of block.
var blockRoles = map[string]scripted.Role{
	"tool_use": scripted.RoleAssistant, "thinking": scripted.RoleAssistant, "redacted_thinking": scripted.RoleAssistant,
	"tool_result": scripted.RoleUser, "image": scripted.RoleUser,
	"tool_addition": scripted.RoleSystem, "tool_removal": scripted.RoleSystem,
}

// readBlock reads one content block, which may be the first of its message.
func (r *reader) readBlock(at string, role scripted.Role, block gjson.Result, first bool) {
	kind := "text"
	if block.IsObject() {
		kind = block.Get("type").Str
	}
	if want, ok := blockRoles[kind]; ok && want != role {
		r.Reject("%s: a %s block is only allowed in a message with the role %s", at, kind, want)
	}
	if role == scripted.RoleUser && kind != "tool_result" {
		r.Settled(at)
	}
	var s provider.Segment
	switch kind {
	case "thinking", "redacted_thinking":
		r.readThinking(at, block)
		return
	case "tool_use":
		s = r.readCall(at, block)
	case "tool_result":
		s = r.readResult(at, block)
	case "tool_addition", "tool_removal":
		s = r.readChange(at, kind, block.Get("tool"))
	default:
		r.checkText(at, block)
		c := provider.ReadContent(block)
		if s = c.Segment(string(role)); first || len(r.Messages) == 0 {
			r.Add(c.Message(role))
		} else {
			r.Extend(c.Message(role))
		}
	}
	s.Breakpoint = r.marked(block) || s.Breakpoint
	s.Joined = kind == r.lastKind && (kind == "tool_use" || kind == "tool_result")
	r.lastKind = kind
	r.bind(s)
}

func (r *reader) checkText(at string, block gjson.Result) {
	if text, ok := provider.TextOf(block); ok && strings.TrimSpace(text) == "" {
		r.Reject("%s: text content blocks must contain non-whitespace text", at)
	}
}

func (r *reader) readCall(at string, block gjson.Result) provider.Segment {
	input := block.Get("input")
	c := scripted.Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: provider.Compact(input)}
	if !provider.LegalName.MatchString(c.ID) {
		r.Reject("%s: call id %q does not match '^[a-zA-Z0-9_-]+$'", at, c.ID)
	}
	if !input.IsObject() {
		r.Reject("%s.input: Input should be an object", at)
	}
	return r.Call(at, c)
}

func (r *reader) readResult(at string, block gjson.Result) provider.Segment {
	var references provider.ToolBlock
	var others []gjson.Result
	parts, breakpoint := block.Get("content").Array(), false
	for _, part := range parts {
		if part.IsObject() {
			breakpoint = r.marked(part) || breakpoint
			r.checkText(at, part)
		}
		if !part.IsObject() || part.Get("type").Str != "tool_reference" {
			others = append(others, part)
			continue
		}
		d := r.resolve(at, part.Get("tool_name").Str, r.declared)
		r.load(d)
		references.Add(d.expanded.Key.String(), d.expanded.Text)
	}
	if len(others) > 0 && len(others) < len(parts) {
		r.Reject("%s: tool_reference blocks cannot be mixed with other content in a tool_result", at)
	}
	c, isError := provider.ReadContent(others...), block.Get("is_error").Bool()
	if isError && (len(parts) == 0 || parts[0].Raw == `""`) {
		r.Reject("%s: content cannot be empty if is_error is true", at)
	}
	if isError && slices.ContainsFunc(parts, func(part gjson.Result) bool { _, text := provider.TextOf(part); return !text }) {
		r.Reject("%s: all content must be type `text` if `is_error` is true", at)
	}
	s := r.Result(at, block.Get("tool_use_id").Str, c, isError)
	s.Key, s.Text, s.Breakpoint = s.Key.Then(references.Key), s.Text+string(references.Text), breakpoint
	return s
}

// thinkingSignature has one half for the block's text, and one for what came before it.
func thinkingSignature(text string, before provider.Digest) string {
	return provider.Sign(text) + "." + provider.Sign(text, before.String())
}

// readThinking checks a block's signature. Thinking is no part of the binding, so that
// stripping one block leaves the others valid.
func (r *reader) readThinking(at string, block gjson.Result) {
	text, signature := block.Get("thinking").Str, block.Get("signature").Str
	switch {
	case !strings.HasPrefix(signature, provider.Sign(text)+".") || len(signature) != len(thinkingSignature(text, r.binding)):
		r.Reject("%s: Invalid signature in thinking block", at)
	case r.claude < 501 || signature == thinkingSignature(text, r.binding):
	case slices.Contains(r.betas, thinkingBindingBeta) && r.Body.Get("thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block":
		return
	default:
		r.Reject("%s: this thinking block is bound to a different conversation: the system text, tools or messages before it have changed", at)
	}
	if block.Get("cache_control").IsObject() {
		r.Reject("%s: a thinking block cannot have cache_control", at)
	}
	r.lastKind = "thinking"
	r.Push(provider.Segment{Key: provider.Hash("thinking", text, signature), Text: text})
}
