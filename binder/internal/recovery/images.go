package recovery

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
)

type omittedImage struct {
	Bytes  int    `json:"bytes"`
	Digest string `json:"digest"`
	// Message is the [messageKey] of the one message that loses it to make room.
	// If it is empty, the image was refused, and is left out wherever it occurs.
	Message string `json:"message,omitempty"`
}

func messageKey(m wire.Message) string { return digest.Of(m.Text()) }

// addImages leaves out the images among parts, and reports whether any was not left out before.
func (o *omissions) addImages(parts []catalog.Part, message string) (added bool) {
	for _, p := range parts {
		if p.IsImage() && !o.hasImage(p, message) {
			o.Images = append(slices.Clip(o.Images), omittedImage{len(p.Data), digest.Of(string(p.Data)), message})
			added = true
		}
	}
	return added
}

// hasImage reports whether p is an image that is left out of the message with this key.
func (o *omissions) hasImage(p catalog.Part, message string) bool {
	return p.IsImage() && slices.ContainsFunc(o.Images, func(image omittedImage) bool {
		inScope := image.Message == "" || image.Message == message
		return inScope && image.Bytes == len(p.Data) && image.Digest == digest.Of(string(p.Data))
	})
}

// leaveOutNewImages leaves out the images that no answered request has had, and reports whether there were any.
func (r *Recoverer) leaveOutNewImages(history []wire.Message) bool {
	return r.leaveOutImages(history[transcript.LastReply(history)+1:])
}

// leaveOutOldImages leaves out the other images. A model may take none.
func (r *Recoverer) leaveOutOldImages(history []wire.Message) bool {
	changed := r.leaveOutImages(history)
	if changed {
		r.Cache.MarkEdited()
	}
	return changed
}

// leaveOutOldestImages leaves out the older half of the images, for a model that takes only so many.
func (r *Recoverer) leaveOutOldestImages(history []wire.Message) bool {
	images := r.imagesSent(history)
	r.Cache.MarkEdited()
	return r.Log.Omitted.addImages(images[:(len(images)+1)/2], "")
}

func (r *Recoverer) leaveOutImages(messages []wire.Message) bool {
	return r.Log.Omitted.addImages(r.imagesSent(messages), "")
}

// imagesSent returns the images of messages that are not left out yet, oldest first.
func (r *Recoverer) imagesSent(messages []wire.Message) []catalog.Part {
	var parts []catalog.Part
	for _, m := range r.Log.Omitted.replaceContent(messages) {
		parts = append(parts, m.Parts...)
		for _, result := range m.Results {
			parts = append(parts, result.Parts...)
		}
	}
	return slices.DeleteFunc(parts, func(p catalog.Part) bool { return !p.IsImage() })
}
