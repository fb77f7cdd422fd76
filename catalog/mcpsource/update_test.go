package mcpsource_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
)

func update(t *testing.T, set *mcpsource.Set, all servers) {
	t.Helper()
	if err := errors.Join(set.Update(all), set.Wait(t.Context())); err != nil {
		t.Fatal(err)
	}
}

func TestUpdateLeavesUnchangedServersRunning(t *testing.T) {
	set := connect(t, servers{"kept": child(t, "serve"), "edited": child(t, "serve", "old"), "gone": child(t, "quick")}, nil)
	before, process := set.Catalog(), text(t, set, "kept/pid", "{}")

	edited := func() servers {
		return servers{"kept": child(t, "serve"), "edited": child(t, "serve", "new"), "added": child(t, "quick"), "flawed": {}}
	}
	update(t, set, edited())
	equal(t, "process", process, text(t, set, "kept/pid", "{}"))
	equal(t, "arguments", "new", text(t, set, "edited/args", "{}"))
	equal(t, "result", "done", text(t, set, "added/t", "{}"))
	equal(t, "removed", true, set.Catalog().Lookup("gone/t") == nil)
	equal(t, "unavailable", []string{"flawed"}, set.Catalog().Unavailable(nil))
	_, err := before.Lookup("gone/t").Call(t.Context(), nil)
	contains(t, err, "unavailable")

	before = set.Catalog()
	update(t, set, edited())
	equal(t, "same catalog", true, set.Catalog() == before)
	set.Close()
	contains(t, set.Update(nil), "closed")
}

func TestUpdateLetsACallInFlightFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newServer()
		server.add("slow", "", func(context.Context, *mcp.CallToolRequest) string { time.Sleep(time.Minute); return "at last" })
		set := ready(t, server.plug().server())
		time.AfterFunc(time.Second, func() { _ = set.Update(nil) })
		equal(t, "result", "at last", text(t, set, "s/slow", "{}"))
		synctest.Wait()
		for range server.Sessions() {
			t.Error("the removed server is still connected")
		}
	})
}

func TestWaitEndsWhenEveryServerHasAnsweredOrFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := connect(t, servers{"mute": mute(), "s": newServer("a").plug().server()}, &mcpsource.Options{Background: true})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, "gave up", true, errors.Is(set.Wait(ctx), context.DeadlineExceeded))
		equal(t, "the quick server", "did a", text(t, set, "s/a", "{}"))
		equal(t, "error", nil, set.Wait(t.Context()))
		contains(t, set.Status()[0], "no answer within 30s")
	})
}
