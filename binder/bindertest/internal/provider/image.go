package provider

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

// A Picture is an image in a request, in base64. It is empty if the request only points to the image.
type Picture string

// pictureIn finds the image in a part of any OpenAI or Anthropic message.
func pictureIn(part gjson.Result) Picture {
	if data := part.Get("source.data").Str; data != "" {
		return Picture(data)
	}
	url := cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str)
	_, data, _ := strings.Cut(url, ";base64,")
	return Picture(data)
}

// Bytes returns the image's file, or as much of it as can be decoded.
func (p Picture) Bytes() []byte {
	data, _ := DecodeBase64(string(p))
	return data
}

// LongerSide returns the image's width or height in pixels, or 0 if it cannot be read.
func (p Picture) LongerSide() int {
	config, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(string(p))))
	return max(config.Width, config.Height)
}

var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/", "=", "")

// DecodeBase64 takes either alphabet, with or without padding, as Google's servers do.
func DecodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(toStandardAlphabet.Replace(text))
}

// Images returns every image in the request, in order.
func (r *Request) Images() []Picture {
	var all []Picture
	for _, s := range r.Segments {
		all = append(all, s.images...)
	}
	return all
}
