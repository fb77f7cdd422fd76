package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// maxImageBytes is the largest image that is under 5 MiB in base64, which every provider takes.
const maxImageBytes = 5 << 20 * 3 / 4

// FitImage returns a copy of p with its true media type. An image that a
// provider refuses would stay in the history and fail every later request.
func FitImage(p catalog.Part) (catalog.Part, error) {
	if len(p.Data) > maxImageBytes {
		return p, fmt.Errorf("it is larger than the limit of %d KiB", maxImageBytes>>10)
	}
	mediaType, ok := portable.ImageType(p.Data)
	if !ok {
		return p, errors.New("it is not a PNG, JPEG, GIF or WebP")
	}
	return catalog.Image(mediaType, slices.Clone(p.Data)), nil
}

// Blank reports whether p is text with nothing to read, which providers refuse.
func Blank(p catalog.Part) bool { return !p.IsImage() && strings.TrimSpace(p.Text) == "" }

// FitMessage returns a copy of a message's parts that providers accept, which may be empty.
func FitMessage(parts []catalog.Part) ([]catalog.Part, error) {
	var fit []catalog.Part
	for i, p := range parts {
		if p.IsImage() {
			image, err := FitImage(p)
			if err != nil {
				return nil, fmt.Errorf("binder: the image in part %d cannot be sent: %w", i+1, err)
			}
			fit = append(fit, image)
		} else if !Blank(p) {
			fit = append(fit, catalog.Text(plain.Valid(p.Text)))
		}
	}
	return fit, nil
}

// ReplaceParts returns a copy of parts with a note in the place of each one that picks reports true for.
func ReplaceParts(parts []catalog.Part, picks func(catalog.Part) bool, note string) []catalog.Part {
	parts = slices.Clone(parts)
	for i, p := range parts {
		if picks(p) {
			parts[i] = catalog.Text(note)
		}
	}
	return parts
}
