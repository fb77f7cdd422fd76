// Sources builds one catalog from a Go service, an OpenAPI document and an MCP
// server. The API and the server run in this process and the model is a script,
// so the program needs no key and no network.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/requesttools"
)

//go:embed shipping.yaml
var shippingDocument []byte

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	orders := &Orders{byNumber: map[int]Order{1042: {Item: "kettle", Parcel: "P-7"}}}

	const token = "example-token"
	api := shippingServer(token)
	defer api.Close()
	shipping, err := openapi.Parse("shipping", shippingDocument, &openapi.Options{
		BaseURL: api.URL,
		Headers: map[string]string{"Authorization": "Bearer " + token},
	})
	if err != nil {
		return err
	}

	servers, err := mcpsource.Connect(ctx, map[string]mcpsource.Server{
		"mail": {Transport: mailServer, Description: "Email to customers"},
	}, nil)
	if err != nil {
		return err
	}
	defer servers.Close()

	// This takes the server's tools as they are now. To follow its changes, build
	// the catalog in servers.Watch and hand each one to a catalog.Live.
	cat, err := catalog.NewBuilder().
		AddAll("shop", OrdersTools(orders)...).Describe("shop", "Customers' orders").ShowErrors(ErrNoOrder).
		Include(shipping).
		Include(servers.Catalog()).
		Build()
	if err != nil {
		return err
	}
	return converse(ctx, out, cat)
}

// converse has a scripted model use a tool of each source.
func converse(ctx context.Context, out io.Writer, cat *catalog.Catalog) error {
	loop := binder.Loop{
		Model: bindertest.NewModel(bindertest.Replies(
			bindertest.Use("request_tools", `{"operation": "look up an order; track a parcel; send an email"}`),
			bindertest.Use("orders_find", `{"number": 1042}`),
			bindertest.Use("shipping__trackParcel", `{"id": "P-7"}`),
			bindertest.Use("mail__send_email", `{"text": "Your kettle is out for delivery."}`),
			bindertest.Say("I have told the customer that the kettle is out for delivery."),
		)),
		Tools: requesttools.New(cat, nil),
		// Only the email comes here, because the other two calls only read.
		Approve: func(_ context.Context, call binder.Invocation) (bool, error) {
			fmt.Fprintln(out, "approving", call.Tool.ID())
			return true, nil
		},
		OnEvent: func(_ context.Context, event binder.Event) {
			if call, ok := event.(binder.CallEvent); ok && call.Call.Name != "request_tools" {
				fmt.Fprintln(out, call.ToolID, "returned", call.Result.Text())
			}
		},
	}
	reply, err := loop.Run(ctx, new(binder.Conversation), "Tell the customer where order 1042 is.")
	fmt.Fprintln(out, reply.Text)
	return err
}
