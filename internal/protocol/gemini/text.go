package gemini

// Text that the model reads.
const (
	// textOpening comes before a history that would start with the model's turn, which Gemini refuses.
	textOpening = "(The start of this conversation is not shown.)"
	// textImagesOf introduces a result's images, for a model that takes them only in a user's message.
	textImagesOf = "Images from the result of %s:"
)
