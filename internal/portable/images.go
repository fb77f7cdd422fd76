package portable

import (
	"net/http"
	"slices"
)

// IsImageType reports whether every provider takes images of this media type. Any other
// would stay in a history and fail every later request.
func IsImageType(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// ImageType returns the true media type of data, and whether providers take it.
// They refuse an image whose bytes are not of its stated type.
func ImageType(data []byte) (mediaType string, ok bool) {
	mediaType = http.DetectContentType(data)
	return mediaType, IsImageType(mediaType)
}
