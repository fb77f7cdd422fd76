package fit

// Text that the model reads, in the description of a property.
const (
	textOneOf     = "One of: %s."
	textStandsFor = "(Stands for %s.)"
)
