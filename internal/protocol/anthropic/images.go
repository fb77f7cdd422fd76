package anthropic

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/gif" // these let image.DecodeConfig read the types that providers take
	_ "image/jpeg"
	_ "image/png"
	"slices"

	"github.com/tidwall/gjson"
	_ "golang.org/x/image/webp" // as above

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// The provider's limits on the longer side of an image, in pixels.
const (
	maxSide = 8000
	// maxSideAmongMany holds in a request with more than manyImages.
	maxSideAmongMany = 2000
	manyImages       = 20
	// leftOutAtOnce is how many old images go together, so that the cache is not lost with each new one.
	leftOutAtOnce = 10
)

// maxBlamedImages bounds the searches through a request. If more are at fault, the next refusal lists them.
const maxBlamedImages = 100

// images writes the images of one request, in order. One that would fail the
// request becomes a note.
type images struct {
	sides   []int // of the images that are still to come
	leftOut int   // how many more of them are too old
	// editsHistory says that an image is left out which the last answered request had.
	editsHistory bool
}

func imagesOf(turns []wire.Turn) images {
	var sides, answered []int
	measure := func(parts []catalog.Part) {
		for _, p := range parts {
			if p.IsImage() {
				sides = append(sides, longerSide(p.Data))
			}
		}
	}
	for _, t := range turns {
		if t.Role == wire.RoleAssistant {
			answered = sides
		}
		for _, r := range t.Results {
			measure(r.Parts)
		}
		measure(t.Parts)
	}
	now, before := sendable(sides), sendable(answered)
	return images{sides: sides, leftOut: tooOld(now), editsHistory: min(tooOld(now), len(before)) > tooOld(before)}
}

// sendable returns the sides of the images that a request may hold at all.
func sendable(sides []int) []int {
	return slices.DeleteFunc(slices.Clone(sides), func(side int) bool { return side > maxSide })
}

// tooOld returns how many of the oldest images must go, so that few enough are left or no large one is.
func tooOld(sides []int) int {
	lastLarge := -1
	for i, side := range sides {
		if side > maxSideAmongMany {
			lastLarge = i
		}
	}
	excess := max(len(sides)-manyImages, 0)
	inSteps := (excess + leftOutAtOnce - 1) / leftOutAtOnce * leftOutAtOnce
	return min(inSteps, lastLarge+1)
}

// longerSide returns 0 for an image that cannot be read, which is left for the provider to judge.
func longerSide(data []byte) int {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return 0
	}
	return max(config.Width, config.Height)
}

// next returns the block for p, the next image of the request.
func (m *images) next(p catalog.Part) string {
	side := m.sides[0]
	m.sides = m.sides[1:]
	switch {
	case side > maxSide:
		return textBlock(textImageTooWide)
	case m.leftOut > 0:
		m.leftOut--
		return textBlock(textImageTooOld)
	}
	return `{"type":"image","source":{"type":"base64","media_type":` + plain.JSON(p.MediaType) + `,"data":"` + base64.StdEncoding.EncodeToString(p.Data) + `"}}`
}

// BlamedImages returns the images of a request that the body of an error lists
// by their paths, such as "messages.0.content.1". It returns nil if there are none.
func BlamedImages(request, failure string) *wire.Blame {
	var refused [][]byte
	paths := gjson.Get(failure, "error.details.paths").Array()
	for _, path := range paths[:min(len(paths), maxBlamedImages)] {
		if data, err := base64.StdEncoding.DecodeString(gjson.Get(request, path.Str+".source.data").Str); err == nil && len(data) > 0 {
			refused = append(refused, data)
		}
	}
	if refused == nil {
		return nil
	}
	return &wire.Blame{Images: refused}
}
