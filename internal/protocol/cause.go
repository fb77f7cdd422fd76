package protocol

// This file reads what a provider refused. Few servers have a code for that, so mostly their wording has to tell.

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// maxClassifiedBytes is how much of an error is searched.
const maxClassifiedBytes = 4 << 10

// anthropicCodes has the causes of the codes in error.details.error_code that are about a request's content.
var anthropicCodes = map[string]wire.Cause{
	"image_dimensions_too_large":            wire.CauseImage,
	"media_processing_failed":               wire.CauseImage,
	"media_download_failed":                 wire.CauseImage,
	"document_text_limit_exceeded":          wire.CauseContextFull,
	"request_body_too_large_after_decoding": wire.CauseContextFull,
	"request_json_values_limit_exceeded":    wire.CauseContextFull,
	"available_tools_limit_exceeded":        wire.CauseTools,
	"tool_name_conflict":                    wire.CauseTools,
	"tool_reference_unresolved":             wire.CauseTools,
}

// anthropicOutside matches the families of its codes that are about the account or the request's settings.
// A code that is neither here nor above leaves the wording to decide.
var anthropicOutside = lazy.Regexp(`spend_limit|billing|api_key|^(organization|workspace|user_profile|claude_code|cmek|inference_geo|mcp_server|resumption|thread|compaction|request_body_encoding)_`)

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

// imageCount tells, of an error about images, that it is their number which is wrong.
var imageCount = anyOf(`too (many|much) (images|media)`, `(at most|up to|maximum of|more than) \d+ image`, `number of (allowed )?images`)

// These tell a refused definition from what only mentions tools.
var (
	// toolPosition finds a tool's place, as in "tools[3]" or "tools.3.input_schema".
	toolPosition = anyOf(`(?:tools|declarations)[.\[](\d+)`)
	aboutSchemas = anyOf(`schema`, `declaration`)
	aboutTools   = anyOf(`tool`, `function`)
	// aboutCalls finds the words that speak of calls in the history, and not of definitions.
	aboutCalls = anyOf(`(tool|function)[ _]?(call|use|result|response)`, `role\W+tool`)
	// aboutSettings finds what is wrong with the app's account, model or parameters.
	aboutSettings = anyOf(
		`api[ _-]?key`, `credit balance`, `billing`, `quota`,
		`(invalid|unknown|unsupported|no such|not a valid) model\b`, `model_not_found`, `\bmodel\b.{0,80}(not found|not exist|decommissioned)`,
		`temperature`, `top_[pk]\b`, `max_(completion_|output_)?tokens`, `budget_tokens`,
	)
	// aboutToolSettings finds what rules out tools as such, and not one of them.
	aboutToolSettings = anyOf(
		`tool[ _-]choice`, `parallel_tool_calls`, `reasoning[._]effort`, `server_?side_?tool_?invocations`,
		`not support (tools|tool use|(tool|function) call)`, `(tools|tool use|calling) (is|are) not (supported|enabled)`,
	)
	// aboutGeneration finds a server's report that the model wrote a bad call, as Groq makes it.
	aboutGeneration = anyOf(`tool_use_failed`, `failed_generation`, `tool call validation failed`)
)

// anyOf matches any of patterns, in any case. ^ is the start of a line.
func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp(`(?im)` + strings.Join(patterns, "|"))
}

// causeOf reads the JSON or text of an error. A code decides before the wording does.
func causeOf(status int, failure string) (wire.Cause, *wire.Blame) {
	words := wordsOf(plain.Cut(failure, maxClassifiedBytes))
	cause := cmp.Or(codedCause(errorCode(failure)), sizeOrImageCause(status, words), definitionCause(words))
	if cause != wire.CauseSchema && cause != wire.CauseTools {
		return cause, nil
	}
	blame := &wire.Blame{Names: strings.FieldsFunc(words, func(r rune) bool { return !portable.LegalID(string(r)) })}
	if positions := toolPosition().FindAllStringSubmatch(words, -1); positions != nil {
		at, err := strconv.Atoi(positions[len(positions)-1][1]) // Of nested places, the last is the tool's.
		blame.Position, blame.HasPosition = at, err == nil
	}
	return cause, blame
}

// errorCode returns Anthropic's code in an error, or in the body that holds it.
func errorCode(failure string) string {
	return cmp.Or(gjson.Get(failure, "error.details.error_code").Str, gjson.Get(failure, "details.error_code").Str)
}

func codedCause(code string) wire.Cause {
	if anthropicOutside().MatchString(code) {
		return wire.CauseOutside
	}
	return anthropicCodes[code]
}

// OverSpendLimit reports whether an error is that of an account which may spend no more.
// It has the status of a rate limit, but no wait will help.
func OverSpendLimit(failure string) bool {
	return strings.HasSuffix(errorCode(failure), "spend_limit_reached")
}

// sizeOrImageCause finds a full context or a refused image. Local servers report both as a 500.
func sizeOrImageCause(status int, words string) wire.Cause {
	aboutImage := imageRefused().MatchString(words) && !badSchema().MatchString(words)
	switch {
	case status == statusUnauthorized, status == statusTooManyRequests, blamesOutputLimit(words):
		return ""
	case status != statusTooLarge && rateLimit().MatchString(words):
		// With 413, Groq means that one request is over a minute's allowance. Only a shorter one can pass.
		return ""
	case contextFull().MatchString(words):
		return wire.CauseContextFull
	case aboutImage && imageCount().MatchString(words):
		return wire.CauseImageCount
	case aboutImage:
		return wire.CauseImage
	case status == statusTooLarge:
		return wire.CauseContextFull
	}
	return ""
}

// definitionCause tells whether the tools' definitions are refused, or something outside the conversation.
func definitionCause(words string) wire.Cause {
	switch {
	case aboutGeneration().MatchString(words):
		return wire.CauseOutside
	case aboutSchemas().MatchString(words): // A schema can have a property of any name, such as "temperature".
		return wire.CauseSchema
	case toolPosition().MatchString(words):
		return wire.CauseTools
	case aboutToolSettings().MatchString(words), aboutSettings().MatchString(words) && !aboutTools().MatchString(words):
		return wire.CauseOutside
	case aboutTools().MatchString(aboutCalls().ReplaceAllString(words, "")):
		return wire.CauseTools
	}
	return ""
}

// blamesOutputLimit reports whether the limit on the reply is too high for any
// prompt, so that a shorter history would not help.
func blamesOutputLimit(words string) bool {
	context := numberIn(words, contextSize())
	return outputLimit().MatchString(words) || context > 0 && numberIn(words, outputSize()) >= context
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
		case startsLikeJSON().MatchString(v.Str): // gateways wrap the provider's own error
			gather(gjson.Parse(v.Str))
		default:
			said, _, _ := strings.Cut(v.Str, `'input': `) // as Python's servers quote it
			words.WriteString(said + "\n")
		}
	}
	gather(gjson.Result{Type: gjson.String, Str: failure})
	return words.String()
}

var startsLikeJSON = lazy.Regexp(`^\s*\[?\s*\{\s*"`)
