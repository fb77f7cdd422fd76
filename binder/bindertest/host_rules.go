package bindertest

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// The rules of this file come from what users have reported of each provider, not from its schema.

// firstAzureResponses is the date of the first api-version that has Responses.
const firstAzureResponses = "2025-03-01"

func (r *request) checkAzureVersion() {
	if strings.HasPrefix(r.azureVersion, "20") && r.azureVersion < firstAzureResponses {
		r.reject("Azure OpenAI Responses API is enabled only for api-version %s-preview and later", firstAzureResponses)
	}
}

// checkHostRules applies the rules that only some hosts of Chat Completions have.
func (r chatReader) checkHostRules(tools, messages []gjson.Result) {
	stores := r.body.Get("store").Exists()
	switch r.host {
	case HostGemini:
		if stores {
			r.reject(`Invalid JSON payload received. Unknown name "store": Cannot find field.`)
		}
	case HostMistral:
		if stores {
			r.rejectWith(http.StatusUnprocessableEntity, "body.store: Extra inputs are not permitted")
		}
		r.checkMistralRules(tools, messages)
	case HostGroq:
		for i, m := range messages {
			if m.Get("channel").Exists() {
				r.reject("'messages.%d' : property 'channel' is unsupported", i)
			}
		}
	}
}

// checkMistralRules applies those of mistral-common 1.8, which servers of Mistral's open models still run.
func (r chatReader) checkMistralRules(tools, messages []gjson.Result) {
	for i, tool := range tools {
		if tool.Get("function.strict").Exists() {
			r.rejectWith(http.StatusUnprocessableEntity, "body.tools.%d.function.strict: Extra inputs are not permitted", i)
		}
	}
	for i := 1; i < len(messages); i++ {
		if messages[i-1].Get("role").Str == "tool" && messages[i].Get("role").Str == "user" {
			r.reject("Unexpected role 'user' after role 'tool'")
		}
	}
}

var openAIModel = regexp.MustCompile(`(^|[/:])(gpt-\d|o\d)`)

// checkKeywords rejects what the model's maker refuses inside a function's schema.
func (r *request) checkKeywords(at, name string, schema gjson.Result) {
	switch {
	case strings.Contains(r.model, "gemini") || r.host == HostGemini:
		r.checkEnums(at, schema)
	case openAIModel.MatchString(r.model):
		r.checkPatterns(name, schema)
	}
}

func (r *request) checkEnums(at string, schema gjson.Result) {
	eachSchema(schema, func(inner gjson.Result) {
		for i, value := range inner.Get("enum").Array() {
			if value.Type != gjson.String {
				r.reject("Invalid value at '%s.parameters.enum[%d]' (TYPE_STRING), %s", at, i, value.Raw)
			} else if value.Str == "" {
				r.reject("* GenerateContentRequest.%s.parameters.enum[%d]: cannot be empty", at, i)
			}
		}
	})
}

// fancyRegexp finds lookaround or a Unicode class, unless a backslash has escaped its first character.
var fancyRegexp = regexp.MustCompile(`(^|[^\\])(\\\\)*(\(\?<?[=!]|\\[pP]\{)`)

func (r *request) checkPatterns(name string, schema gjson.Result) {
	eachSchema(schema, func(inner gjson.Result) {
		patterns := []string{inner.Get("pattern").Str}
		for key := range inner.Get("patternProperties").ForEach {
			patterns = append(patterns, key.Str)
		}
		for _, pattern := range patterns {
			if fancyRegexp.MatchString(pattern) {
				r.rejectAs(openAIDialect.toolCode, "Invalid schema for function '%s': '%s' is not a 'regex'.", name, pattern)
			}
		}
	})
}

var anthropicKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func (r *anthropicReader) checkPropertyKeys(at string, schema gjson.Result) {
	for key := range schema.Get("properties").ForEach {
		if !anthropicKey.MatchString(key.Str) {
			r.reject("%s.custom.input_schema.properties: Property keys should match pattern '%s'", at, anthropicKey)
		}
	}
}

// Anthropic's limits on the longer side of an image, in pixels.
const (
	maxImageSide     = 8000
	maxSideAmongMany = 2000
	manyImages       = 20
)

func (r *anthropicReader) checkImageSizes() {
	images := r.images()
	limit, scope := maxImageSide, ""
	if len(images) > manyImages {
		limit, scope = maxSideAmongMany, " for many-image requests"
	}
	for _, image := range images {
		if image.longerSide() > limit {
			r.reject("At least one of the image dimensions exceed max allowed size%s: %d pixels", scope, limit)
		}
	}
}
