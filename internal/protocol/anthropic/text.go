package anthropic

// Text that the model reads.
const (
	textPlaceholder  = "Never call this."
	textImagesOnly   = "(The images follow.)"
	textImagesOf     = "[Images from a tool, not from the user] Call %q:"
	textImageTooWide = "[An image is left out: it is over 8000 pixels on a side.]"
	textImageTooOld  = "[An earlier image is left out, to make room for newer ones.]"
)
