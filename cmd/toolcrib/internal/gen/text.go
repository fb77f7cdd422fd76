package gen

// Text that a model reads, in the descriptions of generated tools.
const (
	textDuration = "A duration, such as 90s or 1h30m."
	textChoices  = "One of: %s."
)
