package main

import (
	"context"
	"errors"
	"io"
	"maps"
	"os/exec"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

// serveList counts the tokens that an MCP client gets from some servers, and from mcpserve in front of them.
func serveList(ctx context.Context, args []string, out, log io.Writer) error {
	flags := newFlags("serve-list", log)
	path := flags.String("mcp", "", "an MCP configuration `file`, of servers that need only a command and arguments (required)")
	if err := parse(flags, args); err != nil {
		return err
	}
	if *path == "" {
		return errors.New("-mcp is required")
	}
	servers, err := mcpsource.ReadConfig(*path)
	if err != nil {
		return err
	}
	t, s := newTable(out, "What a client is given, in o200k tokens", 1, "Server", "Tools", "Their definitions", "Instructions"), newSimulator()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		command := exec.CommandContext(ctx, servers[name].Command, servers[name].Args...)
		if err := s.printList(ctx, t, name, &mcp.CommandTransport{Command: command}); err != nil {
			return err
		}
	}

	set, err := mcpsource.Connect(ctx, servers, nil)
	if err != nil {
		return err
	}
	defer set.Close()
	server, err := mcpserve.New(requesttools.New(set, nil), nil)
	if err != nil {
		return err
	}
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	go func() { _ = server.Run(ctx, serverEnd) }() // It ends when the client leaves, and the client reports any failure.
	return s.printList(ctx, t, "all of them, through toolcrib", clientEnd)
}

// printList counts each tool's name, description and input schema, as compact JSON.
func (s *simulator) printList(ctx context.Context, t table, name string, transport mcp.Transport) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		return err
	}
	defer session.Close()
	tools, tokens := 0, 0
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		tools++
		tokens += s.count(plain.JSON(mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}))
	}
	t.row(name, number(tools), number(tokens), number(s.count(session.InitializeResult().Instructions)))
	return nil
}
