package bindertest

import (
	"cmp"
	"encoding/base64"
	"image"
	_ "image/gif" // these register their formats for longerSide
	_ "image/jpeg"
	_ "image/png"
	"strings"

	"github.com/tidwall/gjson"
	_ "golang.org/x/image/webp" // so does this one
)

// A picture is an image in a request, in base64. It is empty if the request only points to the image.
type picture string

// pictureIn finds the image in a part of any OpenAI or Anthropic message.
func pictureIn(part gjson.Result) picture {
	if data := part.Get("source.data").Str; data != "" {
		return picture(data)
	}
	url := cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str)
	_, data, _ := strings.Cut(url, ";base64,")
	return picture(data)
}

// bytes returns the image's file, or as much of it as can be decoded.
func (p picture) bytes() []byte {
	data, _ := decodeBase64(string(p))
	return data
}

// longerSide returns the image's width or height in pixels, or 0 if it cannot be read.
func (p picture) longerSide() int {
	config, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(string(p))))
	return max(config.Width, config.Height)
}

var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/", "=", "")

// decodeBase64 takes either alphabet, with or without padding, as Google's servers do.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(toStandardAlphabet.Replace(text))
}

// images returns every image in the request, in order.
func (r *request) images() []picture {
	var all []picture
	for _, s := range r.segments {
		all = append(all, s.images...)
	}
	return all
}
