package transport

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/requesttools"
)

// StandIn returns request_tools as a tool that does nothing. Register its name, description, schema and handler with
// a framework that ends a run when the model calls a tool that it does not know. Other apps need not.
//
// A [Transport] replaces both its definition and its result. The model reads them only in a request that passes
// through, and they then tell it that every tool is already there.
func StandIn() catalog.Tool {
	return catalog.Tool{
		Name: portable.RequestTools, Description: textStandIn, Schema: json.RawMessage(searchDefinition().Schema), ReadOnly: true,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.TextResult(textStandInResult), nil
		},
	}
}

// searchDefinition returns the real request_tools, as it is for a catalog with no tools.
var searchDefinition = sync.OnceValue(func() catalog.Definition {
	offer, err := requesttools.New(new(catalog.Live), nil).Offer(context.Background(), binder.Step{})
	if err != nil {
		panic(err) // Nothing that a user gives can cause this.
	}
	return offer.Fixed[0].Definition()
})

// isWorkingSearch tells the real request_tools from a stand-in, by its first sentence and its list of groups.
func isWorkingSearch(d catalog.Definition) bool {
	firstSentence, _, _ := strings.Cut(searchDefinition().Description, ".")
	return strings.HasPrefix(d.Description, firstSentence) && strings.Contains(d.Description, " Groups: ")
}
