package bleverank_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/blevesearch/bleve/v2"
	"go.uber.org/goleak"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/bleverank"
	"github.com/toolcrib/toolcrib/selector/internal/labelled"
	"github.com/toolcrib/toolcrib/selector/rankertest"
)

const toolsFile = `{"tools": [
	{"name": "haus", "description": "Sucht ein Haus zum Kauf"},
	{"name": "wetter", "description": "Zeigt das Wetter einer Stadt"},
	{"name": "invite", "description": "Invite a member.", "inputSchema": {"type": "object", "properties": {"email": {"type": "string"}}}}
]}`

func open(ctx context.Context, opts *bleverank.Options) (*selector.Selector, error) {
	cat, err := catalog.NewBuilder().ImportJSON([]byte(toolsFile), nil).Build()
	if err != nil {
		return nil, err
	}
	return selector.New(ctx, cat, &selector.Options{Ranker: bleverank.New(opts)})
}

func bound(t *testing.T, opts *bleverank.Options, text string) string {
	t.Helper()
	s, err := open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Select(t.Context(), selector.Query{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, m := range result.Matches {
		if m.Bound {
			names = append(names, m.Tool.Name())
		}
	}
	return strings.Join(names, " ")
}

func ExampleNew() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().ImportJSON([]byte(toolsFile), nil).Build()
	if err != nil {
		log.Fatal(err)
	}
	german := bleverank.New(&bleverank.Options{Analyzer: "de"})
	sel, err := selector.New(ctx, cat, &selector.Options{Ranker: german})
	if err != nil {
		log.Fatal(err)
	}
	result, err := sel.Select(ctx, selector.Query{Text: "die Häuser"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Matches[0].Tool.ID(), result.Matches[0].Bound)
	// Output: haus true
}

func TestKeepsTheRankerContract(t *testing.T) { rankertest.Run(t, bleverank.New(nil)) }

func TestARequestThatNoToolServesBindsNothing(t *testing.T) {
	if got := bound(t, nil, "send gmail email"); got != "" {
		t.Errorf("bound %s", got)
	}
}

func TestTheUsersMappingIsUsed(t *testing.T) {
	mapping := bleve.NewIndexMapping()
	german := bleve.NewTextFieldMapping()
	german.Analyzer = "de"
	mapping.DefaultMapping.AddFieldMappingsAt(selector.FieldDescription.String(), german)
	mapping.DefaultMapping.AddSubDocumentMapping(selector.FieldParameter.String(), bleve.NewDocumentDisabledMapping())
	for text, want := range map[string]string{"Städten": "wetter", "email": ""} {
		if got := bound(t, &bleverank.Options{Mapping: mapping}, text); got != want {
			t.Errorf("%q bound %q, want %q", text, got, want)
		}
	}
}

func TestFaultyOptionsAreReported(t *testing.T) {
	for want, opts := range map[string]*bleverank.Options{
		"klingon": {Analyzer: "klingon"},
		"both":    {Analyzer: "de", Mapping: bleve.NewIndexMapping()},
	} {
		if _, err := open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error that says %q", err, want)
		}
	}
}

func TestAnIndexLeavesNothingRunning(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	if got := bound(t, nil, "inviting members"); got != "invite" {
		t.Errorf("bound %q", got)
	}
}

func TestRecall(t *testing.T) {
	labelled.MeasureAll(t, bleverank.New(nil)).Require(t, labelled.Quality{Recall: 82.5, BoundRecall: 82, Bound: 4.5, PreloadAll: 65, FalsePreload: 20})
}
