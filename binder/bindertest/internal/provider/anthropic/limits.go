package anthropic

import (
	"regexp"

	"github.com/tidwall/gjson"
)

// The rules of this file come from what users have reported, not from the schema.

var propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func (r *reader) checkPropertyKeys(at string, schema gjson.Result) {
	for key := range schema.Get("properties").ForEach {
		if !propertyKey.MatchString(key.Str) {
			r.Reject("%s.custom.input_schema.properties: Property keys should match pattern '%s'", at, propertyKey)
		}
	}
}

// Anthropic's limits on the longer side of an image, in pixels.
const (
	maxImageSide     = 8000
	maxSideAmongMany = 2000
	manyImages       = 20
)

func (r *reader) checkImageSizes() {
	images := r.Images()
	limit, scope := maxImageSide, ""
	if len(images) > manyImages {
		limit, scope = maxSideAmongMany, " for many-image requests"
	}
	for _, image := range images {
		if image.LongerSide() > limit {
			r.RejectAs("image_dimensions_too_large", "At least one of the image dimensions exceed max allowed size%s: %d pixels", scope, limit)
		}
	}
}
