package catalog

// Text that a model reads.
const (
	textInvalidArguments = "Invalid arguments: %w"
	textUnencodable      = "The call succeeded, but its result cannot be shown, because %s. Do not repeat the call to get it."
	textUnsupportedValue = "JSON has no form for a value in it (%s)"
	textUnsupportedType  = "JSON has no form for a value of type %s"
	textEncoderFailed    = "encoding a value of type %T failed"
)
