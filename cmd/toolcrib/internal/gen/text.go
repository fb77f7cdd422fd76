package gen

// Text that a model reads, in the descriptions and results of generated tools.
const (
	textDone     = "Done."
	textDuration = "A duration, such as 90s or 1h30m."
	textChoices  = "One of: %s."
	textBodyCut  = "[The rest of the body is missing.]"
	textMore     = "There are more items than these. Narrow the request to see them."
)
