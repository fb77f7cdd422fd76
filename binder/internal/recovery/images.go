package recovery

import (
	"errors"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// An imageKey names one image at one place in a history, so that the same image is sent if it is attached again.
type imageKey struct {
	Bytes  int    `json:"bytes"`
	Digest string `json:"digest"`
	// Message is a digest of the text of its message, or of the call ID of its result.
	// Version 2 left it empty for a refused image, which then stands for every place.
	Message string `json:"message,omitempty"`
	// Repeat counts the earlier images that have all of the above in common with it.
	Repeat int `json:"repeat,omitempty"`
}

func (k imageKey) covers(other imageKey) bool {
	return k == other || k.Message == "" && k.Digest == other.Digest
}

type omittedImage struct {
	imageKey
	// Doubtful says that the refusal did not speak of images, so that it gets another chance.
	Doubtful bool `json:"doubtful,omitempty"`
}

// An image is where a history has an image. result is -1 for one among a message's own parts.
type image struct {
	imageKey
	message, result, part int
}

// findImages returns the images of messages, oldest first. It skips those whose
// size wanted reports false for, which spares their digests.
func findImages(messages []wire.Message, wanted func(bytes int) bool) []image {
	var found []image
	repeats := map[imageKey]int{}
	search := func(parts []catalog.Part, message, result int, place func() string) {
		for i, p := range parts {
			if p.IsImage() && wanted(len(p.Data)) {
				first := imageKey{Bytes: len(p.Data), Digest: digest.Of(string(p.Data)), Message: digest.Of(place())}
				key := first
				key.Repeat = repeats[first]
				repeats[first]++
				found = append(found, image{key, message, result, i})
			}
		}
	}
	for i, m := range messages {
		search(m.Parts, i, -1, m.Text)
		for j, r := range m.Results {
			search(r.Parts, i, j, func() string { return r.CallID })
		}
	}
	return found
}

func (o *omissions) hasImage(im image) bool {
	return slices.ContainsFunc(o.Images, func(omitted omittedImage) bool { return omitted.covers(im.imageKey) })
}

// omittedImages returns the images of messages that are left out.
func (o *omissions) omittedImages(messages []wire.Message) []image {
	candidates := findImages(messages, func(bytes int) bool {
		return slices.ContainsFunc(o.Images, func(omitted omittedImage) bool { return omitted.Bytes == bytes })
	})
	return slices.DeleteFunc(candidates, func(im image) bool { return !o.hasImage(im) })
}

// sentImages returns the images of messages that are not left out, alone or with their result.
func (o *omissions) sentImages(messages []wire.Message) []image {
	return slices.DeleteFunc(findImages(o.replaceResults(messages), func(int) bool { return true }), o.hasImage)
}

// replaceImages puts notes in the place of the omitted images. It changes the list of messages, but nothing that they share.
func (o *omissions) replaceImages(messages []wire.Message) {
	for _, im := range o.omittedImages(messages) {
		m := &messages[im.message]
		m.Native = wire.Native{}
		parts := &m.Parts
		if im.result >= 0 {
			m.Results = slices.Clone(m.Results)
			parts = &m.Results[im.result].Parts
		}
		*parts = slices.Clone(*parts)
		(*parts)[im.part] = catalog.Text(textImageSetAside)
	}
}

// leaveOutImages leaves out images, and reports whether there were any.
func (o *omissions) leaveOutImages(images []image, doubtful bool) bool {
	for _, im := range images {
		o.Images = append(slices.Clip(o.Images), omittedImage{im.imageKey, doubtful})
	}
	return len(images) > 0
}

// unread returns those of a history's images that no answered request has had.
func unread(images []image, history []wire.Message) []image {
	last := transcript.LastReply(history)
	return slices.DeleteFunc(slices.Clone(images), func(im image) bool { return im.message <= last })
}

// leaveOutRefusedImages follows a refusal of an image. It leaves out those that the provider points
// at, or else the new ones, or else all, since a model may take none. It reports whether there were any.
func (r *Recoverer) leaveOutRefusedImages(history []wire.Message, refusal error) bool {
	o := &r.Log.Omitted
	sent := o.sentImages(history)
	suspects := blamed(sent, refusal)
	if len(suspects) == 0 {
		if o.takeBackImageChances() {
			return true
		}
		if suspects = unread(sent, history); len(suspects) == 0 {
			suspects = sent
		}
	}
	if len(unread(suspects, history)) < len(suspects) {
		r.Cache.MarkEdited()
	}
	return o.leaveOutImages(suspects, false)
}

// blamed returns those of images that a refusal points at.
func blamed(images []image, refusal error) []image {
	digests := map[string]bool{}
	if failed, _ := errors.AsType[*wire.ModelError](refusal); failed.Blame != nil {
		for _, data := range failed.Blame.Images {
			digests[digest.Of(string(data))] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(images), func(im image) bool { return !digests[im.Digest] })
}

// leaveOutOldestImages leaves out the older half of the images, for a model that takes only so many.
func (r *Recoverer) leaveOutOldestImages(history []wire.Message) bool {
	sent := r.Log.Omitted.sentImages(history)
	r.Cache.MarkEdited()
	return r.Log.Omitted.leaveOutImages(sent[:(len(sent)+1)/2], false)
}

// suspectImages follows a refusal that names no cause, and reports whether the request is worth
// sending again. An answer without the user's image is a wrong one, and the refusal may have
// been a passing fault. So after the first refusal the new images stay for one more request.
func (r *Recoverer) suspectImages(history []wire.Message, firstRefusal bool) bool {
	o := &r.Log.Omitted
	if o.takeBackImageChances() {
		return true
	}
	suspects := unread(o.sentImages(history), history)
	if firstRefusal {
		return len(suspects) > 0
	}
	return o.leaveOutImages(suspects, true)
}

// retryImages lets back the images that are in a history's newest messages
// and, if the user has written again, the doubtful ones.
func (r *Recoverer) retryImages(history []wire.Message, userWrote bool) {
	o := &r.Log.Omitted
	if r.Log.Unconfirmed != nil || len(o.Images) == 0 {
		return
	}
	attachedAgain := unread(o.omittedImages(o.replaceResults(history)), history)
	var staying []omittedImage
	for _, omitted := range o.Images {
		if omitted.Doubtful && userWrote || slices.ContainsFunc(attachedAgain, func(im image) bool { return omitted.covers(im.imageKey) }) {
			o.RetriedImages = append(slices.Clip(o.RetriedImages), omitted.imageKey)
			r.Cache.MarkEdited()
		} else {
			staying = append(staying, omitted)
		}
	}
	o.Images = staying
}

// takeBackImageChances leaves out the images that were let back, and reports whether there were any.
func (o *omissions) takeBackImageChances() bool {
	retried := o.RetriedImages
	for _, key := range retried {
		o.Images = append(slices.Clip(o.Images), omittedImage{imageKey: key})
	}
	o.RetriedImages = nil
	return len(retried) > 0
}
