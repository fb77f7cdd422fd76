package transport

// Everything that this package writes for a model to read is in this file.

const (
	textStandIn       = "Not needed: every tool is already loaded."
	textStandInResult = "Every tool is already loaded. Call one, or answer without."
	// textSearchDone answers a search in a request that has no tools, such as one for a summary of the history.
	textSearchDone = "The search was done, and its tools were loaded."
)
