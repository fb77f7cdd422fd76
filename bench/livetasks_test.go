package main

import (
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestATaskIsDoneOnlyIfExactlyItsActionsWereTaken(t *testing.T) {
	reboot := func(id string) bindertest.Reply {
		return bindertest.Use("cloud__reboot_server", fmt.Sprintf(`{"server_id": %q}`, id))
	}
	task, right, done := companyTask{"Reboot web-2.", []string{"reboot_server, web-2"}}, reboot(recordID("web-2")), bindertest.Say("Done.")
	for name, c := range map[string]struct {
		replies []bindertest.Reply
		want    bool
	}{
		"after a lookup":   {[]bindertest.Reply{bindertest.Use("cloud__list_servers", "{}"), right}, true},
		"an invented ID":   {[]bindertest.Reply{reboot("web-2"), done}, false},
		"a wrong one, too": {[]bindertest.Reply{reboot(recordID("web-1")), right, done}, false},
	} {
		server := bindertest.NewServer(bindertest.Replies(c.replies...), nil)
		_, got, err := task.try(t.Context(), endpoint{wire: "chat", model: "m", url: server.URL})
		server.Close()
		testkit.Check(t, err)
		testkit.Equal(t, got, c.want, name)
	}
}
