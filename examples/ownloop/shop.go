package main

// What the app had before toolcrib: its functions and its dispatch.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/sashabaranov/go-openai"
	"github.com/sashabaranov/go-openai/jsonschema"

	"github.com/toolcrib/toolcrib/binder/bindertest"
)

var byID = jsonschema.Definition{
	Type:       jsonschema.Object,
	Properties: map[string]jsonschema.Definition{"id": {Type: jsonschema.Integer}},
	Required:   []string{"id"},
}

var functions = []openai.FunctionDefinition{
	{Name: "track_order", Description: "Find where an order is now.", Parameters: byID},
	{Name: "get_invoice", Description: "Get the total of an invoice.", Parameters: byID},
	{Name: "check_stock", Description: "Count the units of a product in stock.", Parameters: byID},
}

var records = map[string]map[int]string{
	"track_order": {1042: "Order 1042 left the depot this morning."},
	"get_invoice": {7: "Invoice 7 comes to 84.00."},
	"check_stock": {3: "12 units of product 3 are in stock."},
}

func dispatch(_ context.Context, name, arguments string) (string, error) {
	var in struct{ ID int }
	if err := json.Unmarshal([]byte(arguments), &in); err != nil {
		return "", err
	}
	if record, ok := records[name][in.ID]; ok {
		return record, nil
	}
	return fmt.Sprintf("There is no record %d.", in.ID), nil
}

// standIn plays the model, so that the example needs no key.
func standIn(p bindertest.Prompt) bindertest.Reply {
	switch last := p.Messages[len(p.Messages)-1]; {
	case len(last.Results) == 0:
		return bindertest.Use("request_tools", `{"operation":"find where an order is"}`)
	case last.Results[0].Name == "request_tools":
		return bindertest.Use("track_order", `{"id":1042}`)
	default:
		return bindertest.Say(last.Results[0].Text)
	}
}
