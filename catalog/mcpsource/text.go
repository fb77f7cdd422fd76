package mcpsource

// All the text of this package that a model reads.
const (
	textUnavailable = "The server %q is unavailable, so the call was not made. It may come back later."
	textRefused     = "The server %q did not take the call: %v"
	textFailed      = "The server %q answered with an error: %w"
	textNeedsInput  = "The server %q asked for input from the user, which this app cannot give."
	textChanged     = "The server %q has restarted and changed this tool, so the call was not made."
	textUnapproved  = "%s needs approval, and nobody can be asked."
	textAmbiguous   = "Several servers have this resource. Read one of %s."
	textNoPrompt    = "There is no prompt %s."
	textResource    = "Resource %s:\n%s"
	textLink        = "Resource link: %s"
	textOmitted     = "[Content of type %s is left out, because it cannot be shown.]"
)
