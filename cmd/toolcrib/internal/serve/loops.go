package serve

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/loopback"
)

// ancestorsVariable tells each server that we start which files are being served above it, as digests
// of their paths. That stops a loop which leads through a script or through other files.
const ancestorsVariable = "TOOLCRIB_SERVING"

// guardAgainstLoops fails if the servers include this very command, or if this command was started by
// one that serves the same file. Otherwise it sets ancestorsVariable for each of them.
func (s *Sources) guardAgainstLoops(servers map[string]mcpsource.Server) error {
	own, ancestors := realPath("", s.MCP), strings.Fields(os.Getenv(ancestorsVariable))
	if slices.Contains(ancestors, digest.Of(own)) {
		return fmt.Errorf("%s lists toolcrib serve itself, by way of a script or another file; remove that entry", s.MCP)
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if !server.Disabled && (servesFile(server, own) || s.listensAt(server.URL)) {
			return fmt.Errorf("%s lists toolcrib serve itself, as %q; keep the servers in one file, and the client's entry for toolcrib in another", s.MCP, name)
		}
		if server.Command != "" {
			env := map[string]string{}
			maps.Copy(env, server.Env)
			env[ancestorsVariable] = strings.Join(append(ancestors, digest.Of(own)), " ")
			server.Env = env
			servers[name] = server
		}
	}
	return nil
}

// servesFile reports whether a server's arguments are those of "serve --mcp path".
func servesFile(server mcpsource.Server, path string) bool {
	for i, arg := range server.Args {
		file, isFlag := strings.CutPrefix(arg, "--mcp=")
		if i > 0 && server.Args[i-1] == "--mcp" {
			file, isFlag = arg, true
		}
		if isFlag && slices.Contains(server.Args[:i], "serve") && realPath(server.Dir, file) == path {
			return true
		}
	}
	return false
}

// listensAt reports whether a URL is that of this command's own --http.
func (s *Sources) listensAt(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || s.Address == "" {
		return false
	}
	host, port, _ := net.SplitHostPort(s.Address) // The command has checked it.
	everywhere := net.ParseIP(host).IsUnspecified()
	sameHost := strings.EqualFold(u.Hostname(), host) || loopback.Host(u.Host) && (everywhere || loopback.Host(s.Address))
	return sameHost && cmp.Or(u.Port(), "80") == port
}

// realPath returns one name for a file however it is spelled, as far as the system can tell.
func realPath(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}
