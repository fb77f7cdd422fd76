package chat

// Text that the model reads.
const (
	textNoOutput   = "(no output)"
	textImagesOnly = "(The images follow.)"
	textImagesOf   = "[Images from a tool, not from the user] Call "
	// textAfterResults stands between results and a user's message, for a model that refuses the one after the other.
	textAfterResults = "Noted."
	// textGoOn follows the results of calls that have lost their signature.
	textGoOn = "(Go on.)"
)
