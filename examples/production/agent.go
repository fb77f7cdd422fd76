package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/filestore"
	"github.com/toolcrib/toolcrib/binder/otelbinder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/requesttools"
)

//go:embed shipping.yaml
var shippingDocument []byte

//go:embed tuning.yaml
var tuningFile []byte

// Config says what an agent is connected to.
type Config struct {
	Model                binder.Model
	Orders               *Orders
	ShippingURL, MailURL string
	// Service is the account that lists the mail server's tools.
	Service User
	// Dir is the folder that keeps the conversations.
	Dir string
}

// An Agent serves all users at once. Make one for the process.
type Agent struct {
	loop    binder.Loop
	servers *mcpsource.Set
	dir     string
}

// NewAgent gathers the tools of all three sources, and indexes them.
func NewAgent(ctx context.Context, config Config) (*Agent, error) {
	tuning, err := catalog.ParseTuning(tuningFile)
	if err != nil {
		return nil, err
	}
	shipping, err := openapi.Parse("shipping", shippingDocument, &openapi.Options{BaseURL: config.ShippingURL, HeadersFunc: credentials})
	if err != nil {
		return nil, err
	}
	own, err := catalog.NewBuilder().
		AddAll("orders", OrdersTools(config.Orders)...).Describe("orders", "Customers' orders and refunds").
		Supply("orders", "shop", shopOfUser).
		ShowErrors(ErrNoOrder).
		Include(shipping).
		Build()
	if err != nil {
		return nil, err
	}
	// The set joins our catalog with the servers' tools, and follows their changes.
	servers, err := mcpsource.Connect(withUser(ctx, config.Service), map[string]mcpsource.Server{
		"mail": {URL: config.MailURL, HeadersFunc: credentials, Description: "Email to customers"},
	}, &mcpsource.Options{Catalog: own, Tuning: tuning})
	if err != nil {
		return nil, err
	}

	// To search by meaning too, add Ranker: localrank.New(nil). It downloads a model once.
	tools := requesttools.New(servers, &requesttools.Options{Preload: true, Policy: binder.Policy{Visible: visible}})
	if err := tools.Wait(ctx); err != nil {
		return nil, errors.Join(err, servers.Close())
	}
	return &Agent{servers: servers, dir: config.Dir, loop: binder.Loop{
		Model:   config.Model,
		Tools:   tools,
		System:  "You help a shop's staff with their customers' orders.",
		Approve: binder.Pause,
		OnEvent: binder.LogEvents(slog.Default(), nil),
		Trace:   otelbinder.New(nil),
	}}, nil
}

// Send continues a user's conversation with a message or with decisions. It returns the
// model's answer, or else the calls that wait for approval. Any replica can take the next input.
func (a *Agent) Send(ctx context.Context, user User, in binder.Input) (string, []binder.PendingCall, error) {
	ctx = withUser(ctx, user)
	loop := a.loop
	loop.Store = filestore.New(filepath.Join(a.dir, fmt.Sprintf("%d.jsonl", user.ID)))
	var conv binder.Conversation
	if err := conv.Load(ctx, loop.Store); err != nil {
		return "", nil, err
	}
	reply, err := loop.Send(ctx, &conv, in)
	if errors.Is(err, binder.ErrPaused) {
		return "", conv.Pending(), nil
	}
	return reply.Text, nil, err
}

// Close disconnects from the MCP servers.
func (a *Agent) Close() error { return a.servers.Close() }
