package bindertest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	inlineToolsBeta     = "inline-tools-2026-09-15"
	toolChangesBeta     = "mid-conversation-tool-changes-2026-07-01"
	thinkingBindingBeta = "thinking-binding-controls-2026-08-01"

	maxBreakpoints = 4
	maxLateTools   = 10_000
)

// anthropicReader reads a request to Anthropic's Messages API.
type anthropicReader struct {
	*request
	claude int // the model's version, or 0 if its name does not say
	betas  []string

	declared    map[string]definition // in tools
	known       map[string]definition // in tools, or defined inline so far
	eager, late int                   // how many tools are in the prefix, and how many are not
	inline      bool                  // whether a message defines a tool
	breakpoints int
	lastKind    string // the type of the block before
}

func anthropicPolicy(*request) cachePolicy { return atBreakpoints }

func readAnthropic(req *request) {
	r := &anthropicReader{
		request:  req,
		claude:   version(req.model, "claude-"),
		betas:    strings.Split(strings.ReplaceAll(strings.Join(req.header.Values("Anthropic-Beta"), ","), " ", ""), ","),
		declared: map[string]definition{},
		known:    map[string]definition{},
	}
	if !r.body.Get("max_tokens").Exists() && !r.counting {
		r.reject("max_tokens: Field required")
	}
	if r.onCloud {
		r.readCloudFields()
	}
	r.readTools()
	tools, deferring := len(r.segments)-1, r.late > 0
	for i, block := range r.body.Get("system").Array() {
		if block.Raw != `""` {
			r.readBlock(fmt.Sprintf("system.%d", i), RoleSystem, block, true)
		}
	}
	// These settings void cached messages, but do not unbind thinking.
	r.push(segment{key: hash(compact(r.body.Get("[tool_choice,thinking,output_config.effort]"))), joined: true})
	r.readMessages(r.body.Get("messages").Array())
	r.readChoice(r.body.Get("tool_choice"))
	r.checkImageSizes()

	// The provider's own preamble changes with the first tool, and with the first deferred one.
	preamble := hash(fmt.Sprint(r.eager > 0 || r.inline, deferring))
	r.segments[tools].key = r.segments[tools].key.then(preamble)
	if r.marked(r.body) {
		r.segments[len(r.segments)-1].breakpoint = true
	}
	if r.breakpoints > maxBreakpoints {
		r.reject("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, r.breakpoints)
	}
	if r.late > maxLateTools {
		r.rejectAs("available_tools_limit_exceeded", "At most %d tools may be deferred or added. Found %d.", maxLateTools, r.late)
	}
}

// readCloudFields reads what Google Cloud takes in the body instead of in headers.
func (r *anthropicReader) readCloudFields() {
	if r.body.Get("anthropic_version").Str == "" && !r.counting {
		r.reject("anthropic_version: Field required")
	}
	for _, beta := range r.body.Get("anthropic_beta").Array() {
		r.betas = append(r.betas, beta.Str)
	}
}

// marked counts a block's cache marker, and reports whether it has one.
func (r *anthropicReader) marked(block gjson.Result) bool {
	if !block.IsObject() || !block.Get("cache_control").IsObject() {
		return false
	}
	r.breakpoints++
	return true
}

// bind appends a segment that later thinking blocks are bound to.
func (r *anthropicReader) bind(s segment) {
	r.binding = r.binding.then(s.key)
	r.push(s)
}

func (r *anthropicReader) readMessages(messages []gjson.Result) {
	if len(messages) == 0 {
		r.reject("messages: at least one message is required")
	}
	var previous Role
	for i, m := range messages {
		at := fmt.Sprintf("messages.%d", i)
		role := Role(m.Get("role").Str)
		r.checkOrder(at, previous, role)
		previous = role

		body := m.Get("content")
		blocks := body.Array()
		if len(blocks) == 0 || body.Raw == `""` {
			finalAssistant := role == RoleAssistant && i == len(messages)-1
			if !finalAssistant && !m.Get("output_config").IsObject() {
				r.reject("%s: all messages must have non-empty content except for the optional final assistant message", at)
			}
			continue
		}
		clears := m.Get("clear_at").Type != gjson.Null
		for j, block := range blocks {
			if _, text := textOf(block); clears && !text {
				r.reject("%s: clear_at cannot be set on a message that changes tools", at)
			}
			r.readBlock(fmt.Sprintf("%s.content.%d", at, j), role, block, j == 0)
		}
	}
	r.settled("the end of messages")
}

// checkOrder applies the rules on which role may follow which. Adjacent messages of one role
// count as one.
func (r *anthropicReader) checkOrder(at string, previous, role Role) {
	switch role {
	case RoleSystem:
		if !r.takesSystemMessages() {
			r.reject("%s: %s does not support system messages or tool changes in messages", at, r.model)
		}
		if previous != RoleUser && previous != RoleSystem {
			r.reject("%s: a system message must directly follow a user message", at)
		}
	case RoleUser:
		if previous == RoleSystem {
			r.reject("%s: a system message must be last, or be followed by an assistant message", at)
		}
	case RoleAssistant:
	default:
		r.reject("%s: invalid role %q", at, role)
	}
	if previous == RoleUser && role != RoleUser {
		r.settled(at)
	}
}

// takesSystemMessages gives a model whose name has no version the benefit of the doubt.
func (r *anthropicReader) takesSystemMessages() bool {
	switch {
	case r.claude == 0:
		return true
	case strings.Contains(r.model, "sonnet"), strings.Contains(r.model, "haiku"):
		return r.claude >= 505
	}
	return r.claude >= 408
}

// blockRoles says which role may hold each restricted type of block.
var blockRoles = map[string]Role{
	"tool_use": RoleAssistant, "thinking": RoleAssistant, "redacted_thinking": RoleAssistant,
	"tool_result": RoleUser, "image": RoleUser,
	"tool_addition": RoleSystem, "tool_removal": RoleSystem,
}

// readBlock reads one content block, which may be the first of its message.
func (r *anthropicReader) readBlock(at string, role Role, block gjson.Result, first bool) {
	kind := "text"
	if block.IsObject() {
		kind = block.Get("type").Str
	}
	if want, ok := blockRoles[kind]; ok && want != role {
		r.reject("%s: a %s block is only allowed in a message with the role %s", at, kind, want)
	}
	if role == RoleUser && kind != "tool_result" {
		r.settled(at)
	}
	var s segment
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
		c := readContent(block)
		if s = c.segment(string(role)); first || len(r.messages) == 0 {
			r.add(c.message(role))
		} else {
			r.extend(c.message(role))
		}
	}
	s.breakpoint = r.marked(block) || s.breakpoint
	s.joined = kind == r.lastKind && (kind == "tool_use" || kind == "tool_result")
	r.lastKind = kind
	r.bind(s)
}

func (r *anthropicReader) checkText(at string, block gjson.Result) {
	if text, ok := textOf(block); ok && strings.TrimSpace(text) == "" {
		r.reject("%s: text content blocks must contain non-whitespace text", at)
	}
}

func (r *anthropicReader) readCall(at string, block gjson.Result) segment {
	input := block.Get("input")
	c := Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: compact(input)}
	if !legalName.MatchString(c.ID) {
		r.reject("%s: call id %q does not match '^[a-zA-Z0-9_-]+$'", at, c.ID)
	}
	if !input.IsObject() {
		r.reject("%s.input: Input should be an object", at)
	}
	return r.call(at, c)
}

func (r *anthropicReader) readResult(at string, block gjson.Result) segment {
	var references toolBlock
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
		references.add(d.expanded.key.String(), d.expanded.text)
	}
	if len(others) > 0 && len(others) < len(parts) {
		r.reject("%s: tool_reference blocks cannot be mixed with other content in a tool_result", at)
	}
	c, isError := readContent(others...), block.Get("is_error").Bool()
	if isError && (len(parts) == 0 || parts[0].Raw == `""`) {
		r.reject("%s: content cannot be empty if is_error is true", at)
	}
	if isError && slices.ContainsFunc(parts, func(part gjson.Result) bool { _, text := textOf(part); return !text }) {
		r.reject("%s: all content must be type `text` if `is_error` is true", at)
	}
	s := r.result(at, block.Get("tool_use_id").Str, c, isError)
	s.key, s.text, s.breakpoint = s.key.then(references.key), s.text+string(references.text), breakpoint
	return s
}

// thinkingSignature has one half for the block's text, and one for what came before it.
func thinkingSignature(text string, before digest) string {
	return sign(text) + "." + sign(text, before.String())
}

// readThinking checks a block's signature. Thinking is no part of the binding, so that
// stripping one block leaves the others valid.
func (r *anthropicReader) readThinking(at string, block gjson.Result) {
	text, signature := block.Get("thinking").Str, block.Get("signature").Str
	switch {
	case !strings.HasPrefix(signature, sign(text)+".") || len(signature) != len(thinkingSignature(text, r.binding)):
		r.reject("%s: Invalid signature in thinking block", at)
	case r.claude < 501 || signature == thinkingSignature(text, r.binding):
	case slices.Contains(r.betas, thinkingBindingBeta) && r.body.Get("thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block":
		return
	default:
		r.reject("%s: this thinking block is bound to a different conversation: the system text, tools or messages before it have changed", at)
	}
	if block.Get("cache_control").IsObject() {
		r.reject("%s: a thinking block cannot have cache_control", at)
	}
	r.lastKind = "thinking"
	r.push(segment{key: hash("thinking", text, signature), text: text})
}
