package binder_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

type rig struct{ *testagent.Agent }

func newRig(t testing.TB, replies ...bindertest.Reply) *rig {
	return &rig{testagent.New(t, replies...)}
}

var (
	say, use, useAll, load = bindertest.Say, bindertest.Use, testagent.UseAll, testagent.Load
	ids, toolFunc, png     = testagent.IDs, testagent.ToolFunc, testagent.PNG
)

var modes = []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeDispatch}

func showAll(*catalog.Entry) bool { return true }
