package schema

// The notes that a model reads in a shortened schema.
const (
	textRecursive = "(Recursive: it has the same form as a value that encloses it.)"
	textNotShown  = "(Details not shown.)"
)
