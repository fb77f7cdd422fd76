package inflight_test

import (
	"bytes"
	"context"
	"io"
	"testing"
	"testing/synctest"

	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestLargeRepliesTakeTurnsAndSmallOnesDoNotWait(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		budget, large := inflight.NewBudget(), make([]byte, 40<<20)
		read := func(ctx context.Context, reply []byte) (*inflight.Claim, chan error) {
			ctx, claim := budget.Open(ctx)
			done := make(chan error, 1)
			go func() {
				_, err := io.Copy(io.Discard, inflight.Reader(ctx, io.NopCloser(bytes.NewReader(reply))))
				done <- err
			}()
			synctest.Wait()
			return claim, done
		}
		impatient, giveUp := context.WithCancel(t.Context())
		first, firstDone := read(t.Context(), large)
		_, secondDone := read(t.Context(), large)
		_, thirdDone := read(impatient, large)
		_, smallDone := read(t.Context(), large[:1000])
		testkit.Equal(t, []int{len(firstDone), len(secondDone), len(thirdDone), len(smallDone)}, []int{1, 0, 0, 1}, "finished")

		giveUp()
		testkit.Equal(t, <-thirdDone, context.Canceled)
		first.Release()
		testkit.Check(t, <-secondDone)
	})
}

func TestResultsThatWaitForTheirClientsAreBounded(t *testing.T) {
	budget := inflight.NewBudget()
	_, first := budget.Open(t.Context())
	_, second := budget.Open(t.Context())
	testkit.Equal(t, first.Keep(2*inflight.MaxBytes), true, "alone")
	testkit.Equal(t, second.Keep(1<<20), false, "beside it")
	testkit.Equal(t, second.Keep(1000), true, "small")
	first.Release()
	testkit.Equal(t, second.Keep(1<<20), true, "afterwards")
}
