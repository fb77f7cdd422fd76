package selector_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
)

func TestASynonymFindsToolsAsTheWordThatItStandsForDoes(t *testing.T) {
	shared := testkit.Must(catalog.NewBuilder().
		Import("cloud",
			catalog.Tool{Name: "reboot_server", Description: "Reboots a server."},
			catalog.Tool{Name: "list_servers", Description: "Lists the servers."},
			catalog.Tool{Name: "list_floating_ips", Description: "Lists floating IPs."},
			catalog.Tool{Name: "list_ips", Description: "Lists IPs that are not floating."}).
		Tune(catalog.Tuning{Synonyms: map[string][]string{"server": {"box"}, "bounce": {"reboot"}, "floating IP": {"VIP"}, "volume": {"disk"}}}).
		Build())
	own := testkit.Must(catalog.NewBuilder().Import("tenant", catalog.Tool{Name: "resize_volume", Description: "Resizes a volume."}).Build())
	sel := testkit.Must(testkit.Must(selector.New(t.Context(), shared, nil)).With(t.Context(), own))

	for query, want := range map[string]string{
		"bounce the box":    "cloud/reboot_server",
		"list my boxes":     "cloud/list_servers",
		"list the VIPs":     "cloud/list_floating_ips",
		"resize my disk":    "tenant/resize_volume",
		"reboot the server": "cloud/reboot_server",
	} {
		matches := testkit.Must(sel.Select(t.Context(), selector.Query{Text: query})).Matches
		if len(matches) == 0 || matches[0].Tool.ID() != want || !matches[0].Confident {
			t.Errorf("%q: want %s first and confident, and got %+v", query, want, matches)
		}
	}
}
