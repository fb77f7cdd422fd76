package mcpsource

// All the text of this package that a model reads.
const (
	textUnavailable = "The server %q is unavailable, so the call was not made. It may come back later."
	textRefused     = "The server %q did not take the call: %v"
	textFailed      = "The server %q answered with an error: %v"
	textNeedsInput  = "The server %q asked for input from the user, which this app cannot give."
	textResource    = "Resource %s:\n%s"
	textLink        = "Resource link: %s"
	textOmitted     = "[Content of type %s is left out, because it cannot be shown.]"
)
