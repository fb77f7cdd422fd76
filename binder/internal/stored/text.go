package stored

// What a model reads in place of content that was discarded.
const (
	textImageDiscarded  = "[An image was discarded here, because the conversation grew too large.]"
	textResultDiscarded = "[This result was discarded, because the conversation grew too large.]"
)
