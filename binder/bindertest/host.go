package bindertest

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// A Host is a service or program that answers Chat Completions. Each has rules of its own, and
// its own words and shape for errors.
type Host string

// The hosts.
const (
	HostOpenAI   Host = "OpenAI"
	HostGemini   Host = "Gemini"
	HostMistral  Host = "Mistral"
	HostGroq     Host = "Groq"
	HostLlamaCpp Host = "llama.cpp"
	HostVLLM     Host = "vLLM"
	HostOllama   Host = "Ollama"
)

// mistralModel matches Mistral, Mixtral, Codestral, Devstral and the rest of that family.
var mistralModel = regexp.MustCompile(`[sx]tral`)

// usualHost returns who most often serves a model over Chat Completions.
func usualHost(model string) Host {
	switch name := strings.ToLower(model); {
	case strings.Contains(name, "gemini"):
		return HostGemini
	case mistralModel.MatchString(name):
		return HostMistral
	case strings.Contains(name, "gpt-oss"):
		return HostGroq
	}
	return HostOpenAI
}

// A dialect is how one provider words and shapes its errors.
type dialect struct {
	// contextFull is a format that takes the request's tokens and then the size of the window.
	contextFull, contextCode string
	badImage, imageCode      string
	// badTool is a format that takes the tool's place in the request and then its name.
	badTool, toolCode string
	errorBody         func(failure) any
}

var (
	openAIDialect = dialect{
		contextFull: "This model's maximum context length is %[2]d tokens. However, your messages resulted in %[1]d tokens. Please reduce the length of the messages.",
		contextCode: "context_length_exceeded",
		badImage:    "You uploaded an unsupported image. Please make sure your image is valid.",
		imageCode:   "image_parse_error",
		badTool:     "Invalid schema for function '%[2]s': the schema at '%[1]s.parameters' is not supported.",
		toolCode:    "invalid_function_parameters",
		errorBody:   func(f failure) any { return openAIError(f) },
	}
	responsesDialect = dialect{
		contextFull: "Your input exceeds the context window of this model. Please adjust your input and try again.",
		contextCode: openAIDialect.contextCode,
		badImage:    "The image data you provided does not represent a valid image. Please check your input and try again.",
		imageCode:   "invalid_value",
		badTool:     openAIDialect.badTool,
		toolCode:    openAIDialect.toolCode,
		errorBody:   openAIDialect.errorBody,
	}
	anthropicDialect = dialect{
		contextFull: "prompt is too long: %[1]d tokens > %[2]d maximum",
		badImage:    "Could not process image",
		badTool:     "%[1]s.custom.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12.",
		errorBody:   func(f failure) any { return anthropicError(f) },
	}
	geminiDialect = dialect{
		contextFull: "The input token count (%[1]d) exceeds the maximum number of tokens allowed (%[2]d).",
		badImage:    "Unable to process input image. Please retry or report the problem.",
		badTool:     "* GenerateContentRequest.%[1]s.parameters: invalid schema",
		errorBody:   func(f failure) any { return geminiError(f) },
	}
)

// chatDialects holds the dialect of each host of Chat Completions.
var chatDialects = map[Host]dialect{
	HostOpenAI: openAIDialect,
	HostGemini: {
		contextFull: geminiDialect.contextFull,
		badImage:    geminiDialect.badImage,
		badTool:     geminiDialect.badTool,
		errorBody:   func(f failure) any { return []object{geminiError(f)} },
	},
	HostMistral: {
		contextFull: "Prompt contains %[1]d tokens and 0 draft tokens, too large for model with %[2]d maximum context length",
		badImage:    "Image could not be loaded as a valid image.",
		badTool:     "Invalid tool schema for function %[2]s",
		errorBody: func(f failure) any {
			return object{"object": "error", "message": f.message, "type": "invalid_request_error", "param": nil, "code": nil}
		},
	},
	HostGroq: {
		contextFull: "Please reduce the length of the messages or completion.",
		contextCode: openAIDialect.contextCode,
		badImage:    "invalid image data",
		badTool:     "invalid JSON schema for tool %[2]s, %[1]s.parameters: compilation failed",
		errorBody:   openAIDialect.errorBody,
	},
	HostLlamaCpp: {
		contextFull: "request (%[1]d tokens) exceeds the available context size (%[2]d tokens), try increasing it",
		contextCode: "exceed_context_size_error",
		badImage:    "Failed to load image or audio file",
		badTool:     "JSON schema conversion failed:\nUnrecognized schema in %[2]s",
		errorBody:   func(f failure) any { return numberedError(f, "invalid_request_error") },
	},
	HostVLLM: {
		contextFull: "This model's maximum context length is %[2]d tokens. However, your request has %[1]d input tokens. Please reduce the length of the input messages.",
		badImage:    "cannot identify image file",
		badTool:     "The provided JSON schema contains features not supported by xgrammar.",
		errorBody:   func(f failure) any { return numberedError(f, "BadRequestError") },
	},
	HostOllama: {
		contextFull: "the input length exceeds the context length",
		badImage:    "invalid image input",
		badTool:     "json: cannot unmarshal object into Go struct field .tools.function.parameters of type string",
		errorBody:   openAIDialect.errorBody,
	},
}

// dialectOf returns the dialect of a wire. Only on Chat does it depend on the host.
func dialectOf(api *wire, host Host) dialect {
	switch api {
	case responsesWire:
		return responsesDialect
	case anthropicWire:
		return anthropicDialect
	case geminiWire:
		return geminiDialect
	}
	if d, ok := chatDialects[host]; ok {
		return d
	}
	return openAIDialect
}

func (d dialect) contextIsFull(tokens, window int) failure {
	return failure{status: http.StatusBadRequest, code: d.contextCode, message: fill(d.contextFull, tokens, window), contextFull: true}
}

func (d dialect) refuseImage() failure {
	return failure{status: http.StatusBadRequest, code: d.imageCode, message: d.badImage}
}

func (d dialect) refuseTool(t placedTool) failure {
	return failure{status: http.StatusBadRequest, code: d.toolCode, message: fill(d.badTool, t.at, t.Name)}
}

// fill is Sprintf for a format that may use none of its arguments.
func fill(format string, args ...any) string {
	if !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(format, args...)
}
