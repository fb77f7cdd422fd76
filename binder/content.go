package binder

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

const (
	// maxImageBytes is the largest image that is under 5 MiB in base64, which every provider takes.
	maxImageBytes   = 5 << 20 * 3 / 4
	maxResultImages = 20
)

// fitImage returns a copy of p with its true media type. An image that a
// provider refuses would stay in the history and fail every later request.
func fitImage(p catalog.Part) (catalog.Part, error) {
	if len(p.Data) > maxImageBytes {
		return p, fmt.Errorf("it is larger than the limit of %d KiB", maxImageBytes>>10)
	}
	mediaType, ok := portable.ImageType(p.Data)
	if !ok {
		return p, errors.New("it is not a PNG, JPEG, GIF or WebP")
	}
	return catalog.Image(mediaType, slices.Clone(p.Data)), nil
}

func blank(p catalog.Part) bool { return !p.IsImage() && strings.TrimSpace(p.Text) == "" }

// fitMessage returns a copy of a message's parts that providers accept, which may be empty.
func fitMessage(parts []catalog.Part) ([]catalog.Part, error) {
	var fit []catalog.Part
	for i, p := range parts {
		if p.IsImage() {
			image, err := fitImage(p)
			if err != nil {
				return nil, fmt.Errorf("binder: the image in part %d cannot be sent: %w", i+1, err)
			}
			fit = append(fit, image)
		} else if !blank(p) {
			fit = append(fit, catalog.Text(plain.Valid(p.Text)))
		}
	}
	return fit, nil
}

// fitResult returns a copy of a result's parts that providers accept, never
// empty and with at most room bytes of the tool's text.
func fitResult(parts []catalog.Part, room int) []catalog.Part {
	var fit []catalog.Part
	cut, images := 0, 0
	for _, p := range parts {
		if p.IsImage() {
			images++
			image, err := fitImage(p)
			if err == nil && images > maxResultImages {
				err = fmt.Errorf("a result holds at most %d", maxResultImages)
			}
			if err == nil {
				fit = append(fit, image)
				continue
			}
			p = catalog.Text(fmt.Sprintf(textImageLeftOut, err))
		}
		kept := plain.Cut(p.Text, room)
		room -= len(kept)
		if lost := len(p.Text) - len(kept); lost > 0 {
			kept = strings.Clone(kept) // The copy lets the memory of the rest go.
			cut += lost
			room = 0
		}
		if p = catalog.Text(plain.Valid(kept)); !blank(p) {
			fit = append(fit, p)
		}
	}
	if cut > 0 {
		fit = append(fit, catalog.Text(fmt.Sprintf(textResultCut, cut)))
	}
	if fit == nil {
		fit = []catalog.Part{catalog.Text(textNoOutput)}
	}
	return fit
}
