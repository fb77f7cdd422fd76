package protocol

// Few servers have a code for a full context or a refused image, so their wording has to tell.

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxClassifiedBytes is how much of an error is searched.
const maxClassifiedBytes = 4 << 10

var contextFull = anyOf(
	// Codes
	`context_length_exceeded`,    // OpenAI, Groq
	`exceed_context_size`,        // llama.cpp
	`context_window_exceeded`,    // Anthropic, Z.ai
	`request_too_large`,          // Anthropic
	`max_prompt_tokens_exceeded`, // GitHub Copilot

	// Words about the context, which most servers use
	`(exceed|longer than|greater than|larger than|too (long|large) for|overflow).{0,80}context[ _](length|size|window|limit)`,
	`context[ _]?(length|size|window|limit).{0,40}(exceed|too small|is full)`,
	`context (length|size) is (only )?\d`,
	`context[ _]overflow|maximum context length`,

	// Words about the prompt
	`(prompt|input)( \(\d+ tokens\))?( is)? too long`,              // Anthropic, Bedrock, Ollama, vLLM
	`maximum (allowed )?(model|prompt|input) length|max_model_len`, // vLLM, xAI, OpenRouter
	`(input|prompt) token count.{0,40}(exceeds|only supports)`,     // Gemini, GitHub Copilot
	`(input|prompt) tokens exceed|prompt exceeds max`,              // OpenAI, Bedrock, Z.ai
	`payload size exceeds|too many total text bytes`,               // Gemini, Bedrock
	`'(messages|input)': array too long`,                           // OpenAI
	`reduce the length of the messages`,                            // Groq, Cerebras
	`exceeded model token limit|range of input length`,             // Kimi, Qwen
	`inputs\W tokens.{0,40}must (be <=|not exceed)`,                // Hugging Face, Together
	`must have less than \d+ tokens`,                               // Hugging Face
	`n_keep.{0,20}>= n_ctx`,                                        // LM Studio
	`max_tokens must be at least 1, got -([2-9]|\d\d)`,             // vLLM, which subtracts the prompt from the context
)

var imageRefused = anyOf(
	// Codes and paths
	`image_too_|invalid_(base64_)?image|image_parse_error|image_file_|image_content_policy|empty_image|unsupported_image`, // OpenAI
	`\.image\.source`, // Anthropic

	// An image that cannot be used, or one too many
	`(invalid|unsupported|corrupt\w*|not( \w+){0,2} valid|too many|at most \d+)( \w+){0,2} images?\b`,
	`(process|decode|load|identify|read|parse|support|accept)s?( \w+){0,2} (images?|vision)\b`,
	`\bimages?(_url)?\b.{0,60}(exceed|too (large|big|small)|unknown format|does not match|invalid|corrupt|unsupported)`,
	`\bimages?(_url)?\b.{0,60}(not (supported|valid|allowed|be (loaded|decoded|processed|read))|only supported)`,
	`as a valid image`,              // Mistral
	`unsupported mime type: image/`, // Gemini
	`too much media`,                // Anthropic

	// A model that takes no images
	`image input|mmproj`,               // Ollama, Mistral, OpenRouter, llama.cpp
	`unknown variant .image_url`,       // DeepSeek
	`\]\.content must be a string`,     // Groq
	`(not a|not support) multi-?modal`, // vLLM
)

// These errors use some of the same words, and have other causes.
var (
	rateLimit = anyOf(`rate[ _]limit`, `throttl`, `per (minute|min|hour|day)\b`)
	badSchema = anyOf(`schema`, `function_declarations`)
	// outputLimit finds a sentence about the limit on the reply alone.
	outputLimit = anyOf(
		`(^|[:.-] |")\W?max_(completion_|output_)?tokens[^a-z]*(cannot be greater|must be less|must be <=|must not exceed|exceeds)`,
		`output tokens per minute`,
	)
	contextSize = anyOf(`context length (?:is|of) (?:only )?(\d+)`)
	outputSize  = anyOf(`(\d+) (?:in the completion|in the output|output tokens|tokens for the completion)`, `is too large: (\d+)`)
)

// anyOf matches any of patterns, in any case. ^ is the start of a line.
func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)` + strings.Join(patterns, "|"))
}

// knownCause returns [wire.ErrContextFull] or [wire.ErrImageRefused] if the
// JSON or text of an error tells of one. Local servers report both as a 500.
func knownCause(status int, failure string) error {
	switch words := wordsOf(plain.Cut(failure, maxClassifiedBytes)); {
	case status == statusUnauthorized, status == statusTooManyRequests, blamesOutputLimit(words):
		return nil
	case status != statusTooLarge && rateLimit.MatchString(words):
		// With 413, Groq means that one request is over a minute's allowance. Only a shorter one can pass.
		return nil
	case contextFull.MatchString(words):
		return wire.ErrContextFull
	case imageRefused.MatchString(words) && !badSchema.MatchString(words):
		return wire.ErrImageRefused
	case status == statusTooLarge:
		return wire.ErrContextFull
	}
	return nil
}

// blamesOutputLimit reports whether the limit on the reply is too high for any
// prompt, so that a shorter history would not help.
func blamesOutputLimit(words string) bool {
	context := numberIn(words, contextSize)
	return outputLimit.MatchString(words) || context > 0 && numberIn(words, outputSize) >= context
}

// numberIn returns the number that one of pattern's groups captures, or 0.
func numberIn(words string, pattern *regexp.Regexp) int {
	groups := pattern.FindStringSubmatch(words)
	if groups == nil {
		return 0
	}
	n, _ := strconv.Atoi(strings.Join(groups[1:], ""))
	return n
}

// wordsOf returns what a server says in an error, with each string of its JSON on
// a line of its own. What it quotes of the request or the reply is left out, since that could say anything.
func wordsOf(failure string) string {
	var words strings.Builder
	var gather func(v gjson.Result)
	gather = func(v gjson.Result) {
		switch {
		case v.Type == gjson.JSON:
			for key, member := range v.ForEach {
				if key.Str != "input" && key.Str != "failed_generation" {
					gather(member)
				}
			}
		case startsLikeJSON.MatchString(v.Str): // gateways wrap the provider's own error
			gather(gjson.Parse(v.Str))
		default:
			said, _, _ := strings.Cut(v.Str, `'input': `) // as Python's servers quote it
			words.WriteString(said + "\n")
		}
	}
	gather(gjson.Result{Type: gjson.String, Str: failure})
	return words.String()
}

var startsLikeJSON = regexp.MustCompile(`^\s*\[?\s*\{\s*"`)
