package openapi

// All the text of this package that a model reads.
const (
	// In definitions.
	textDeprecated = "This operation is deprecated."
	textRenamed    = "%q in the %s."
	textFile       = "The file's text, or data:TYPE;name=NAME;base64,DATA."
	textMayBeFile  = "Give a file as data:TYPE;name=NAME;base64,DATA."
	textOnlyIf     = "Only if %s is %s."
	textRequiredIf = "Required if %s is %s, and only then."
	textJSONPatch  = "A JSON Patch: steps of op, path and value."
	textMergePatch = "A merge patch: the fields to change. Null removes a field, and a list replaces the whole list."

	// For a call that was not sent.
	textBadArguments     = "The input %v."
	textBadSegment       = `%q is part of a URL's path, so it cannot be empty or have "." or ".." as a step.`
	textReservedKey      = "%q cannot have the key %q."
	textControlCharacter = "%q cannot hold a line break or other control character."
	textTooLarge         = "Written out, the input would be larger than the limit of %d MiB."
	textBadDataURL       = "A file that is not text must be given as data:TYPE;name=NAME;base64,DATA."
	textFileType         = "The file's type must be one of: %s."
	textUnreachable      = "The API did not answer, and nothing was changed. It may come back later."

	// In results.
	textStatus    = "HTTP %d %s"
	textRedirect  = "The redirect was not followed."
	textAnonymous = "No credentials were sent, because this operation is on another host than the API."
	textBodyLost  = "The body broke off before its end."
	textBodyCut   = "The body was cut at %d MiB."
	textBinary    = "[%d bytes of type %q are left out, because they cannot be shown.]"
)
