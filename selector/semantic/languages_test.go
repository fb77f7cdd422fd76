package semantic_test

import (
	"context"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

// translating is a stand-in that first replaces the words it knows with English ones.
type translating struct {
	standIn
	dictionary []string
}

func (e *translating) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	english := make([]string, len(texts))
	for i, text := range texts {
		english[i] = strings.NewReplacer(e.dictionary...).Replace(text)
	}
	return e.standIn.Embed(ctx, english)
}

var german = []string{"Wecker", "alarm", "zeig", "show", "lösche", "cancel", "Wetter", "weather", "Danke, das reicht", "thank you that is all for now"}

func preloaded(t *testing.T, dictionary []string, text string) (names []string) {
	t.Helper()
	cat, err := catalog.NewBuilder().Import("",
		catalog.Tool{Name: "cancel_alarm", Description: "Cancel an alarm."},
		catalog.Tool{Name: "list_alarm", Description: "List each alarm that will ring."},
		catalog.Tool{Name: "forecast", Description: "Get the weather for all of a city."}).Build()
	testkit.Check(t, err)
	s, err := selector.New(t.Context(), cat, &selector.Options{Ranker: semantic.New(&translating{dictionary: dictionary}, nil)})
	testkit.Check(t, err)
	testkit.Check(t, s.Wait(t.Context()))
	result, err := s.Preload(t.Context(), selector.Query{Text: text})
	testkit.Check(t, err)
	for _, tool := range result.Tools() {
		names = append(names, tool.Name())
	}
	return names
}

func TestAMultilingualModelStandsInForTheEnglishRules(t *testing.T) {
	// The ranker knows a multilingual model by what it makes of these two.
	multilingual := append([]string{"给钢琴调音", "tune piano", "Определить окаменелость", "identify fossil"}, german...)
	for text, want := range map[string][]string{
		"Wetter morgen":     {"forecast"},
		"zeig Wecker":       {"list_alarm"},
		"Danke, das reicht": nil,
	} {
		testkit.Equal(t, preloaded(t, multilingual, text), want)
	}
	testkit.Equal(t, preloaded(t, multilingual, "lösche Wecker")[0], "cancel_alarm")
	// Any other model is not trusted so far.
	testkit.Equal(t, preloaded(t, german, "Wetter morgen"), nil)
}
