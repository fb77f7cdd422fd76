package mcpserve_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

func TestABadLineIsAnsweredAndTheClientIsServedOn(t *testing.T) {
	server := serve(newShop(), binder.Policy{}, &mcpserve.Options{OnEvent: func(context.Context, binder.Event) {}})
	near, far := net.Pipe()
	defer near.Close()
	go func() { _ = server.Run(t.Context(), &mcp.IOTransport{Reader: far, Writer: far, MaxLineLength: 10_000}) }()
	answers := bufio.NewReader(near)
	exchange := func(line string) string {
		testkit.Must(fmt.Fprintln(near, line))
		return testkit.Must(answers.ReadString('\n'))
	}
	const ping = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
	withArgument := func(value string) string {
		return `{"method":"tools/call","params":{"name":"echo","arguments":{"id":"\"}","text":` + value + `}},"jsonrpc":"2.0","id":9}`
	}
	testkit.Contains(t, exchange("\ufeff"+`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`), "serverInfo")
	for line, want := range map[string][]string{
		"hello":                        {`"id":null`, "-32700"},
		ping + " and more":             {`"id":"ping"`, "-32700"},
		`{"jsonrpc":"2.0","id":4,"met`: {`"id":4`, "-32700"},
		`[]`:                           {`"id":null`, "-32600"},
		`[7]`:                          {`"id":null`, "-32600"},
		`null`:                         {`"id":null`, "-32600"},
		`{"id":5,"method":"ping"}`:     {`"id":5`, "-32600"},
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`:                         {`"id":null`, "-32600"},
		withArgument(`"` + strings.Repeat("x", 50_000) + `"`):               {`"id":9`, `"isError":true`, "limit of 10000 bytes"},
		withArgument(strings.Repeat("[", 1500) + strings.Repeat("]", 1500)): {`"id":9`, `"isError":true`, "nests too deeply"},
		withArgument(strings.Repeat("[", 997) + strings.Repeat("]", 997)):   {`"id":9`, `"isError":true`},
		"[" + ping + "]":     {`"id":"ping","result"`},
		" \r\n" + ping + " ": {`"id":"ping","result"`},
		// A notification and a response get no answer, however bad they are.
		`{"method":"notifications/x"}` + "\n" + `{"id":1,"result":{}}` + "\n" + ping: {`"id":"ping","result"`},
	} {
		testkit.Contains(t, exchange(line), want...)
		testkit.Contains(t, exchange(ping), `"id":"ping","result"`)
	}
}
