package mcpsource_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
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
	testkit.Equal(t, text(t, set, "kept/pid", "{}"), process, "process")
	testkit.Equal(t, text(t, set, "edited/args", "{}"), "new", "arguments")
	testkit.Equal(t, text(t, set, "added/t", "{}"), "done", "result")
	testkit.Equal(t, set.Catalog().Lookup("gone/t") == nil, true, "removed")
	testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"flawed"}, "unavailable")
	_, err := before.Lookup("gone/t").Call(t.Context(), nil)
	testkit.Contains(t, err, "unavailable")

	before = set.Catalog()
	update(t, set, edited())
	testkit.Equal(t, set.Catalog() == before, true, "same catalog")
	set.Close()
	testkit.Contains(t, set.Update(nil), "closed")
}

func TestUpdateLetsACallInFlightFinish(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := newServer()
		server.add("slow", "", func(context.Context, *mcp.CallToolRequest) string { time.Sleep(time.Minute); return "at last" })
		set := ready(t, server.plug().server())
		time.AfterFunc(time.Second, func() { _ = set.Update(nil) })
		testkit.Equal(t, text(t, set, "s/slow", "{}"), "at last", "result")
		synctest.Wait()
		for range server.Sessions() {
			t.Error("the removed server is still connected")
		}
	})
}

func TestWaitEndsWhenEveryServerHasAnsweredOrFailed(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		set := connect(t, servers{"mute": mute(), "s": newServer("a").plug().server()}, &mcpsource.Options{Background: true})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		testkit.Equal(t, errors.Is(set.Wait(ctx), context.DeadlineExceeded), true, "gave up")
		testkit.Equal(t, text(t, set, "s/a", "{}"), "did a", "the quick server")
		testkit.Equal(t, set.Wait(t.Context()), nil, "error")
		testkit.Contains(t, set.Status()[0], "no answer within 30s")
	})
}
