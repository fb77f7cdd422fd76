package draft

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// These bound what one question shows of the catalog.
const (
	maxDescriptionBytes = 1000
	maxParameters       = 12
	maxNeighbours       = 3
	maxSubjects         = 12
	maxSummaryBytes     = 120
)

// requestsPerKind is how many requests of each kind that needs no tool are asked for.
const requestsPerKind = 10

// A topic is what one question asks requests for: a tool, or a kind of request that needs none.
type topic struct {
	tool *catalog.Entry
	kind noToolKind // is used if tool is nil
	// key names the topic in the file, and version changes when the topic has to be drafted again.
	key, version string
}

func topicsOf(cat *catalog.Catalog) (topics []topic) {
	for tool := range cat.All() {
		d := tool.Definition()
		topics = append(topics, topic{tool: tool, key: tool.ID(), version: digest.Of(d.Description, d.Schema)})
	}
	for _, kind := range noToolKinds {
		topics = append(topics, topic{kind: kind, key: kind.name, version: kind.name})
	}
	return topics
}

// A question keeps our instructions apart from the catalog's text, which other people wrote.
type question struct {
	system, data string
	count        int
	shown        []*catalog.Entry
}

// identifier matches a name that is not an ordinary word, such as "list_orders" or "TripAdvice".
var identifier = lazy.Regexp(`[_.]|\p{Ll}\p{Lu}`)

// quotesAName reports whether a request has the identifier of a tool that the question showed. No user writes that.
func (q question) quotesAName(request string) bool {
	return slices.ContainsFunc(q.shown, func(tool *catalog.Entry) bool {
		return identifier().MatchString(tool.Name()) && strings.Contains(request, tool.Name())
	})
}

// A shownTool is a tool as a question shows it.
type shownTool struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Parameters  []string `json:"parameters,omitempty"`
}

func summary(tool *catalog.Entry) shownTool {
	return shownTool{Name: tool.ID(), Description: plain.Short(tool.Definition().Description, maxSummaryBytes)}
}

func (t topic) question(ctx context.Context, sel *selector.Selector, perTool int, mayShow catalog.Filter) (question, error) {
	if t.tool == nil {
		return question{textNoTool(t.kind, requestsPerKind), plain.JSON(subjects(sel.Catalog(), mayShow)), requestsPerKind, nil}, nil
	}
	d := t.tool.Definition()
	data := struct {
		Similar []shownTool `json:"similar_tools,omitempty"`
		Tool    shownTool   `json:"tool"`
	}{Tool: shownTool{Name: t.tool.ID(), Description: plain.Short(d.Description, maxDescriptionBytes)}}
	for name := range gjson.Get(d.Schema, "properties").ForEach {
		if len(data.Tool.Parameters) < maxParameters {
			data.Tool.Parameters = append(data.Tool.Parameters, plain.Short(name.Str, maxSummaryBytes))
		}
	}
	neighbours, err := sel.Select(ctx, selector.Query{
		Text:    t.tool.Name() + " " + data.Tool.Description,
		Limit:   maxNeighbours,
		Visible: func(e *catalog.Entry) bool { return e != t.tool && mayShow.Allows(e) },
	})
	shown := []*catalog.Entry{t.tool}
	for i, m := range neighbours.Matches {
		// After the nearest, only close ones are shown, because a small model also writes requests for those.
		if i == 0 || m.Confident {
			data.Similar = append(data.Similar, summary(m.Tool))
			shown = append(shown, m.Tool)
		}
	}
	return question{textForTool(perTool), plain.JSON(data), perTool, shown}, err
}

// subjects returns a few tools from all over the catalog.
func subjects(cat *catalog.Catalog, mayShow catalog.Filter) (shown []shownTool) {
	all := slices.DeleteFunc(slices.Collect(cat.All()), func(e *catalog.Entry) bool { return !mayShow.Allows(e) })
	count := min(len(all), maxSubjects)
	for i := range count {
		shown = append(shown, summary(all[i*len(all)/count]))
	}
	return shown
}
