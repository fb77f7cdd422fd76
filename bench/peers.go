package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/search/query"
	index "github.com/blevesearch/bleve_index_api"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/middlewares/dynamictool/toolsearch"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/bleverank"
)

// A finder returns the five best tools for a query.
type finder func(ctx context.Context, text string) ([]*catalog.Entry, error)

// A contestant indexes a catalog.
type contestant struct {
	name  string
	index func(context.Context, *catalog.Catalog) (finder, error)
}

// contestants has the default ranker first and the rebuilt recipe last. Each library runs as it comes, and again
// with the help that suits it.
var contestants = []contestant{
	{"toolcrib, default", ourFinder(nil)},
	{"toolcrib, bleverank", ourFinder(bleverank.New(nil))},
	{"bleve, stock", bleveFinder(false)},
	{"bleve, tuned", bleveFinder(true)},
	{"eino toolsearch", einoFinder(false)},
	{"eino toolsearch, given keywords", einoFinder(true)},
	{"article's recipe (rebuilt)", recipeFinder},
}

func ourFinder(ranker selector.Ranker) func(context.Context, *catalog.Catalog) (finder, error) {
	return func(ctx context.Context, c *catalog.Catalog) (finder, error) {
		sel, err := selector.New(ctx, c, &selector.Options{Ranker: ranker})
		return func(ctx context.Context, text string) (found []*catalog.Entry, err error) {
			result, err := sel.Select(ctx, selector.Query{Text: text, Limit: topK})
			for _, m := range result.Matches {
				found = append(found, m.Tool)
			}
			return found, err
		}, err
	}
}

func recipeFinder(_ context.Context, c *catalog.Catalog) (finder, error) {
	ranker := newOverlap(c)
	return func(_ context.Context, text string) (found []*catalog.Entry, err error) {
		for _, m := range ranker.best(text) {
			found = append(found, m.tool)
		}
		return found, nil
	}, nil
}

// bleveFinder is an in-memory scorch index with the English analyzer and BM25, over name, source and description.
// If helped, it also gets the words of each name, the tags, and the parameters' names and descriptions.
func bleveFinder(helped bool) func(context.Context, *catalog.Catalog) (finder, error) {
	return func(ctx context.Context, c *catalog.Catalog) (finder, error) {
		mapping := bleve.NewIndexMapping()
		mapping.DefaultAnalyzer, mapping.ScoringModel = en.AnalyzerName, index.BM25Scoring
		mapping.StoreDynamic, mapping.DocValuesDynamic = false, false
		ix, err := bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = ix.Close() })
		tools, batch := slices.Collect(c.All()), ix.NewBatch()
		for i, e := range tools {
			doc := map[string]string{"name": e.Name(), "source": e.Source(), "description": e.Definition().Description}
			if helped {
				var more []string
				for name, parameter := range gjson.Get(e.Definition().Schema, "properties").ForEach {
					more = append(append(more, splitWords(name.Str)...), parameter.Get("description").Str)
				}
				doc["name"], doc["parameters"] = strings.Join(splitWords(e.Name()), " "), strings.Join(more, " ")
				doc["source"] += " " + strings.Join(e.Hints().Tags, " ")
			}
			if err := batch.Index(strconv.Itoa(i), doc); err != nil {
				return nil, err
			}
		}
		return func(ctx context.Context, text string) (found []*catalog.Entry, err error) {
			result, err := ix.SearchInContext(ctx, bleve.NewSearchRequestOptions(bleveQuery(text, helped), topK, 0, false))
			if err != nil {
				return nil, err
			}
			for _, hit := range result.Hits {
				i, _ := strconv.Atoi(hit.ID)
				found = append(found, tools[i])
			}
			return found, nil
		}, ix.Batch(batch)
	}
}

// bleveQuery searches all fields. If helped, a match in the name or description counts for more.
func bleveQuery(text string, helped bool) query.Query {
	if !helped {
		return bleve.NewMatchQuery(text)
	}
	either := bleve.NewDisjunctionQuery(bleve.NewMatchQuery(text))
	for _, field := range []string{"name", "description"} {
		match := bleve.NewMatchQuery(text)
		match.SetField(field)
		match.SetBoost(0.5)
		either.AddQuery(match)
	}
	return either
}

// einoTool gives eino a tool's wire name, which includes its source, and its description: all that it searches.
type einoTool struct{ catalog.Definition }

func (t einoTool) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: t.Name, Desc: t.Description}, nil
}

// einoFinder calls the tool_search tool of eino's own middleware. That is meant for keywords, so if helped, it
// gets the query's distinct words without punctuation and English stop words.
func einoFinder(helped bool) func(context.Context, *catalog.Catalog) (finder, error) {
	return func(ctx context.Context, c *catalog.Catalog) (finder, error) {
		stop := analysis.NewTokenMap()
		if err := stop.LoadBytes(en.EnglishStopWords); err != nil {
			return nil, err
		}
		var tools []tool.BaseTool
		for e := range c.All() {
			tools = append(tools, einoTool{e.Definition()})
		}
		middleware, err := toolsearch.New(ctx, &toolsearch.Config{DynamicTools: tools})
		if err != nil {
			return nil, err
		}
		_, agent, err := middleware.BeforeAgent(ctx, &adk.ChatModelAgentContext{})
		if err != nil {
			return nil, err
		}
		search, ok := agent.Tools[0].(tool.InvokableTool)
		if !ok {
			return nil, errors.New("eino's first tool is not tool_search")
		}
		return func(ctx context.Context, text string) (found []*catalog.Entry, err error) {
			if helped {
				if keywords := slices.DeleteFunc(distinctWords(text), func(word string) bool { return stop[word] || len(word) < 3 }); len(keywords) > 0 {
					text = strings.Join(keywords, " ")
				}
			}
			answer, err := search.InvokableRun(ctx, plain.JSON(map[string]string{"query": text}))
			if err != nil {
				return nil, err
			}
			var result struct{ Matches []string }
			err = json.Unmarshal([]byte(answer), &result)
			for _, name := range result.Matches {
				found = append(found, c.Named(name))
			}
			return found, err
		}, nil
	}
}
