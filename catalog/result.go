package catalog

// A Result is what a tool returns to the model.
type Result struct {
	Parts []Part
	// IsError says that Parts describe a failure.
	IsError bool
}

// TextResult returns a successful result that holds text.
func TextResult(text string) Result { return Result{Parts: []Part{Text(text)}} }

// A Part is a piece of a message or result: an image if MediaType is set, and
// otherwise text.
type Part struct {
	Text      string `json:"text,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data,omitempty"`
}

// Text returns a text part.
func Text(text string) Part { return Part{Text: text} }

// Image returns an image part. Providers take image/png, image/jpeg, image/gif and image/webp.
func Image(mediaType string, data []byte) Part { return Part{MediaType: mediaType, Data: data} }

// IsImage reports whether p is an image.
func (p Part) IsImage() bool { return p.MediaType != "" }
