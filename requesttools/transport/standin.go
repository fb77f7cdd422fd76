package transport

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

// standInSchema takes any arguments that the real request_tools does.
const standInSchema = `{"type":"object","properties":{"operation":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}`

// StandIn returns request_tools as a tool that does nothing. Register its name, description, schema and handler with
// a framework that ends a run when the model calls a tool that it does not know. Other apps need not.
//
// A [Transport] replaces both its definition and its result. The model reads them only in a request that passes
// through, and they then tell it that every tool is already there.
func StandIn() catalog.Tool {
	return catalog.Tool{
		Name: portable.RequestTools, Description: textStandIn, Schema: json.RawMessage(standInSchema), ReadOnly: true,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.TextResult(textStandInResult), nil
		},
	}
}

// operationOf returns what a definition of request_tools says of its main parameter. Providers and frameworks
// respell a schema, but they keep that.
func operationOf(d catalog.Definition) string {
	return gjson.Get(d.Schema, "properties.operation.description").Str
}

// ownOperation is what the real request_tools says of it.
var ownOperation = sync.OnceValue(func() string {
	offer, err := discovery.New(new(catalog.Live), discovery.Options{}).Offer(context.Background(), binder.Step{}, discovery.Door{})
	if err != nil {
		panic(err) // Nothing that a user gives can cause this.
	}
	return operationOf(offer.Fixed[0].Definition())
})

// hasWorkingSearch reports whether tools have a request_tools that is no stand-in. The real one has our own schema,
// however it is described. The stand-in of the second release had that too, and is known by its constant text.
func hasWorkingSearch(tools *protocol.AppTools) bool {
	return slices.Contains(tools.OtherNames, portable.RequestTools) || slices.ContainsFunc(tools.Functions, func(d catalog.Definition) bool {
		return isSearchTool(d) && operationOf(d) == ownOperation() && d.Description != textStandIn
	})
}
