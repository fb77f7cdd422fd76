package goresult

// Text that a model reads.
const (
	textDone    = "Done."
	textStatus  = "HTTP %d"
	textBodyCut = "[The rest of the body is missing.]"
	textMore    = "There are more items than these. Narrow the request to see them."

	textVariant = "The answer is of the kind %s."

	textRefused       = "The service answered %s."
	textMessage       = "Its message: %s"
	textServiceFailed = "The service failed with %s. If the call changes something, it may have taken effect."
	textFailedAfter   = "The service answered %s, and the tool then failed. If the call changes something, it may have taken effect."
	textNoRows        = "Nothing was found."
	textBadValues     = "The database refused the values, with SQLSTATE %s."

	textUnencodable      = "The call succeeded, but its result cannot be shown, because %s. Do not repeat the call to get it."
	textUnsupportedValue = "JSON has no form for a value in it (%s)"
	textUnsupportedType  = "JSON has no form for a value of type %s"
	textEncoderFailed    = "encoding a value of type %T failed"
)
