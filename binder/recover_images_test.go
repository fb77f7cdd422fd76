package binder_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

func (r *rig) show(text string, image catalog.Part) {
	r.T.Helper()
	_, err := r.Send(r.T.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text(text), image}})
	testkit.Check(r.T, err)
}

// imagesSeen returns how many images each of the user's messages had in the last request that was answered.
func (r *rig) imagesSeen() (counts []int) {
	for _, m := range r.LastPrompt().Messages {
		if m.Role == bindertest.RoleUser {
			counts = append(counts, m.Images)
		}
	}
	return counts
}

func okRig(t *testing.T) *rig { return newRig(t, slices.Repeat([]bindertest.Reply{say("ok")}, 10)...) }

// failFirst refuses the first n requests, whatever they hold.
func failFirst(n int, complaint error) func(*binder.Request) error {
	return func(*binder.Request) error {
		if n--; n >= 0 {
			return complaint
		}
		return nil
	}
}

func TestOnePassingRefusalCostsNoImage(t *testing.T) {
	r := okRig(t)
	r.Tools = nil
	r.refuse(failFirst(1, errors.New("Provider returned error")))
	r.show("What is on this receipt?", png)
	testkit.Equal(t, r.imagesSeen(), []int{1})
	testkit.Equal(t, r.Recoveries(), nil)
}

func TestAnImageBlamedForAPassingFaultComesBackWithTheNextMessage(t *testing.T) {
	r := okRig(t)
	r.Tools = nil
	r.refuse(failFirst(2, errors.New("Provider returned error")))
	r.show("What is on this receipt?", png)
	testkit.Equal(t, r.imagesSeen(), []int{0})
	r.Restart()
	r.Tell("Look again.")
	testkit.Equal(t, r.imagesSeen(), []int{1, 0})
	testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](r.Agent), []binder.CacheBreakEvent{{Reason: binder.BreakHistory}})
}

func TestAnImageThatIsAttachedAgainIsSent(t *testing.T) {
	for _, complaint := range []error{binder.ErrImageRefused, &binder.ModelError{Fault: binder.FaultRejected, Cause: wire.CauseImageCount}} {
		for _, text := range []string{"Read this.", "Here it is again."} {
			r := okRig(t)
			r.refuse(failFirst(1, complaint))
			r.show("Read this.", png)
			r.Restart()
			r.show(text, png)
			testkit.Equal(t, r.imagesSeen(), []int{0, 1}, text)
		}
	}
}

func TestAnOwnLoopThatTrimsAndAttachesAgainSendsTheImage(t *testing.T) {
	r := newRig(t)
	var state binder.State
	shown := binder.Message{Role: binder.RoleUser, Parts: []catalog.Part{png}}
	req := testkit.Must(r.request(&state, []binder.Message{shown}, failFirst(1, binder.ErrImageRefused)))
	testkit.Equal(t, slices.ContainsFunc(partsIn(req), catalog.Part.IsImage), false)
	r.prepare(&state, shown, said("I see none."), user("Wait."))
	req = r.prepare(&state, user("Wait."), said("Yes?"), shown)
	testkit.Equal(t, slices.ContainsFunc(partsIn(req), catalog.Part.IsImage), true)
}

func TestAnImageThatIsAlwaysRefusedStaysOutAlone(t *testing.T) {
	bad := catalog.Image("image/png", slices.Concat(png.Data, []byte("broken")))
	// A vague refusal is tested with the same request, and once more with the next message.
	for complaint, refusals := range map[error]int{binder.ErrImageRefused: 1, errors.New("bad request"): 3} {
		r := newRig(t, say("a cat"), useAll("shoot"), say("1"), say("2"), say("3"))
		r.Stock(catalog.Func("shoot", "", func(context.Context, struct{}) (catalog.Part, error) { return bad, nil }))
		r.Pin("shoot")
		model := r.refuse(func(req *binder.Request) error {
			if slices.ContainsFunc(partsIn(req), func(p catalog.Part) bool { return len(p.Data) == len(bad.Data) }) {
				return complaint
			}
			return nil
		})
		r.show("this", png)
		for range 3 {
			r.Tell("go")
			r.Restart()
		}
		testkit.Equal(t, model.refused, refusals)
		testkit.Equal(t, r.Recoveries()[0], binder.RecoveryEvent{Images: 1})
		testkit.Equal(t, r.imagesSeen(), []int{1, 0, 0, 0})
		testkit.Contains(t, r.LastPrompt().Messages, "An image is left out")
		testkit.Equal(t, r.Conv.Messages()[5].Results[0].Parts, []catalog.Part{bad})
	}
}
