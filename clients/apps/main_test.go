package apps

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// appsVariable names the folder that .ci/install-apps has filled.
	appsVariable = "TOOLCRIB_APPS"
	// commandVariable has the path of the toolcrib command. It is set only inside the network namespace.
	commandVariable = "TOOLCRIB_APPS_COMMAND"
	// serverArgument makes the test binary play the MCP server.
	serverArgument = "play-mcp-server"
)

var numTurns = flag.Int("turns", 3, "how many turns each conversation has, from 3 to 10")

func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) == 4 && os.Args[1] == serverArgument:
		err = playServer(os.Args[2], os.Args[3])
	case os.Getenv(appsVariable) == "":
		m.Run()
	case os.Getenv(commandVariable) == "":
		err = rerunIsolated()
	default:
		if err = checkIsolated(); err == nil {
			m.Run()
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// rerunIsolated builds the command, and runs the tests again in a network namespace of their own.
func rerunIsolated() error {
	dir, err := os.MkdirTemp("", "toolcrib-apps")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := filepath.Join(dir, "toolcrib")
	if output, err := exec.Command("go", "build", "-C", "../..", "-o", command, "./cmd/toolcrib").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	unshare := []string{"--net"}
	if os.Getuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	tests := exec.Command("unshare", slices.Concat(unshare, []string{"sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, os.Args)...)
	tests.Env = append(os.Environ(), commandVariable+"="+command)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	return tests.Run()
}

func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		return errors.New("the apps could reach a network; unset " + commandVariable)
	}
	return err
}

// playServer serves the tools of a saved listing on standard input and output, and writes the name of each that is called to a file.
func playServer(listing, calls string) error {
	data, err := os.ReadFile(listing)
	if err != nil {
		return err
	}
	var list mcp.ListToolsResult
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	log, err := os.OpenFile(calls, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "github", Version: "1"}, nil)
	for _, tool := range list.Tools {
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			_, err := fmt.Fprintln(log, tool.Name)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: toolResult}}}, err
		})
	}
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
