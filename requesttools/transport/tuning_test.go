package transport_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestTheTuningSetsPreloadsThresholdUnlessAnOptionDoes(t *testing.T) {
	tuning := catalog.Tuning{Preload: map[string]float64{"lexical": 1}}
	for option, want := range map[float64][]string{0: {"request_tools"}, 0.5: {"request_tools", weather.name}} {
		a := newApp(t, chat, transport.Options{Tuning: tuning, PreloadThreshold: option}, alwaysOK)
		a.ask("Get the weather forecast for a city: Oslo.")
		testkit.Equal(t, a.callable(0), want, "tools")
	}
}

func TestASearchThatLeadsToACallIsReportedOnce(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		script := bindertest.Replies(search("weather forecast"), use(weather.name, "{}"), bindertest.Say("Rain."), bindertest.Say("OK."))
		a := newApp(t, s.dialect, transport.Options{Mode: s.mode}, script)
		a.ask("Do I need a coat?")
		a.ask("Thanks.")
		want := []requesttools.UseEvent{{Operation: "weather forecast", ToolIDs: []string{"weather/get_forecast"}}}
		testkit.Equal(t, eventsOf[requesttools.UseEvent](a.events), want, "uses")
	})
}
