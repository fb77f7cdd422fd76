package recovery

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// IsRefusal reports whether a provider refused what a request held, and not, say, its key or its URL.
func IsRefusal(err error) bool {
	failed, ok := errors.AsType[*wire.ModelError](err)
	if !ok {
		return false
	}
	// A context can also fill up in the middle of a reply, which is another fault.
	if errors.Is(err, wire.ErrContextFull) || errors.Is(err, wire.ErrImageRefused) {
		return true
	}
	// An error inside a stream has no status.
	blamesContent := slices.Contains([]int{0, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, failed.Status)
	return failed.Fault == wire.FaultRejected && blamesContent && failed.Cause != wire.CauseOutside
}

// causeOf returns why a request was refused. A Model may have said so only by the error that it wraps.
func causeOf(refusal error) wire.Cause {
	failed, _ := errors.AsType[*wire.ModelError](refusal)
	switch {
	case errors.Is(refusal, wire.ErrContextFull):
		return wire.CauseContextFull
	case errors.Is(refusal, wire.ErrImageRefused) && failed.Cause != wire.CauseImageCount:
		return wire.CauseImage
	}
	return failed.Cause
}

// A complaint is what a refusal says about a request's tools.
type complaint struct {
	aboutDefinitions bool
	// pointsAt holds the sets of tools that it may mean, the likeliest first.
	pointsAt [][]wire.Change
	// clue is the names or the position that point at them, or "".
	clue string
}

// complaintOf matches what the refusal of d blames with d's tools. suspects are the tools that were new in it.
func complaintOf(refusal error, d plan.Draft, suspects []wire.Change) complaint {
	failed, _ := errors.AsType[*wire.ModelError](refusal)
	cause := causeOf(refusal)
	c := complaint{aboutDefinitions: cause == wire.CauseSchema || cause == wire.CauseTools}
	if !c.aboutDefinitions || failed.Blame == nil {
		return c
	}
	if len(suspects) == 0 && cause == wire.CauseSchema {
		// A provider can come to refuse what it once took, as when a gateway changes its route.
		suspects = slices.DeleteFunc(slices.Collect(plan.DeclaredIn(d.History).All()), func(c wire.Change) bool { return c.Fixed })
	}
	pointAt := func(wireNames ...string) (found []string) {
		set := slices.DeleteFunc(slices.Clone(suspects), func(c wire.Change) bool { return !slices.Contains(wireNames, c.Definition.Name) })
		for _, tool := range set {
			found = append(found, tool.Definition.Name)
		}
		if found != nil {
			c.pointsAt = append(c.pointsAt, set)
		}
		return found
	}

	c.clue = strings.Join(pointAt(failed.Blame.Names...), " ")
	if at := failed.Blame.Position; failed.Blame.HasPosition {
		c.clue = cmp.Or(c.clue, strconv.Itoa(at))
		for _, name := range namesAt(at, d.Request) {
			pointAt(name)
		}
	}
	return c
}

// namesAt returns the tools that a position may stand for: in the tools array,
// where a wire may put a placeholder in front, or among the latest additions.
func namesAt(position int, req *wire.Request) (found []string) {
	take := func(list []catalog.Definition, i int) {
		if i >= 0 && i < len(list) {
			found = append(found, list[i].Name)
		}
	}
	declared := slices.Concat(req.Tools, req.Deferred)
	take(declared, position)
	take(declared, position-1)
	for _, turn := range slices.Backward(req.Turns) {
		if len(turn.Added) > 0 {
			take(turn.Added, position)
			break
		}
	}
	return found
}
