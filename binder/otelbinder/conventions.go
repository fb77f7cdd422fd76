package otelbinder

import "go.opentelemetry.io/otel/attribute"

// These are the names in OpenTelemetry's conventions for generative AI. Its Go module no longer has them.
const (
	keyOperation       = attribute.Key("gen_ai.operation.name")
	keyProvider        = attribute.Key("gen_ai.provider.name")
	keyRequestModel    = attribute.Key("gen_ai.request.model")
	keyResponseModel   = attribute.Key("gen_ai.response.model")
	keyResponseID      = attribute.Key("gen_ai.response.id")
	keyFinishReasons   = attribute.Key("gen_ai.response.finish_reasons")
	keyInputTokens     = attribute.Key("gen_ai.usage.input_tokens")
	keyOutputTokens    = attribute.Key("gen_ai.usage.output_tokens")
	keyCacheRead       = attribute.Key("gen_ai.usage.cache_read.input_tokens")
	keyCacheWrite      = attribute.Key("gen_ai.usage.cache_write.input_tokens")
	keyTokenType       = attribute.Key("gen_ai.token.type")
	keyToolName        = attribute.Key("gen_ai.tool.name")
	keyToolType        = attribute.Key("gen_ai.tool.type")
	keyToolDescription = attribute.Key("gen_ai.tool.description")
	keyCallID          = attribute.Key("gen_ai.tool.call.id")
	keyCallArguments   = attribute.Key("gen_ai.tool.call.arguments")
	keyCallResult      = attribute.Key("gen_ai.tool.call.result")
	keyQueryText       = attribute.Key("gen_ai.retrieval.query.text")
	keyErrorType       = attribute.Key("error.type")

	operationRun     = "invoke_agent"
	operationRequest = "chat"
	operationCall    = "execute_tool"
	operationSearch  = "retrieval"
)

// These are our own names, for what the conventions do not cover.
const (
	ownPrefix = "toolcrib."

	keyMode        = attribute.Key(ownPrefix + "mode")
	keySteps       = attribute.Key(ownPrefix + "steps")
	keyToolID      = attribute.Key(ownPrefix + "tool.id")
	keyOutcome     = attribute.Key(ownPrefix + "outcome")
	keyBound       = attribute.Key(ownPrefix + "search.bound")
	keyPreload     = attribute.Key(ownPrefix + "search.preload")
	keyDegraded    = attribute.Key(ownPrefix + "search.degraded")
	keyBreakReason = attribute.Key(ownPrefix + "reason")
)
