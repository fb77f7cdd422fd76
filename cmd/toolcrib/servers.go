package main

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/login"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/serve"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// guardFlags hold back tools of any source.
type guardFlags struct {
	Exclude         []string `group:"Catalog" sep:"none" placeholder:"PATTERN" help:"Leave out tools of any source: a name, source/name or a source, where * matches any text. May be repeated."`
	RequireApproval []string `group:"Catalog" sep:"none" placeholder:"PATTERN" help:"Make such tools need approval. May be repeated."`
}

// setOptions returns the options of a set that obeys the flags, and warns of trouble.
func (f *guardFlags) setOptions(con *console) mcpsource.Options {
	return mcpsource.Options{Exclude: f.Exclude, RequireApproval: f.RequireApproval, Report: func(s mcpsource.Status) {
		if s.Err != nil || len(s.Problems) > 0 {
			con.notef("warning: %s", s)
		}
	}}
}

// connect starts the servers of an mcpServers file, if path names one. The set also has
// the other tools, so that every guard covers them.
func (f *guardFlags) connect(ctx context.Context, con *console, path string, others *catalog.Catalog, tuning catalog.Tuning) (*mcpsource.Set, error) {
	var servers map[string]mcpsource.Server
	if path != "" {
		var err error
		if servers, err = readServers(path); err != nil {
			return nil, err
		}
	}
	if err := serve.DistinctNames(servers, others); err != nil {
		return nil, err
	}
	opts := f.setOptions(con)
	opts.Catalog, opts.Tuning = others, tuning
	return mcpsource.Connect(ctx, servers, &opts)
}

// readServers reads an mcpServers file. Its remote servers use the tokens that "toolcrib login" has saved.
func readServers(path string) (map[string]mcpsource.Server, error) {
	servers, err := mcpsource.ReadConfig(path)
	if err != nil {
		if cat, notTools := catalog.NewBuilder().ImportFile(path, nil).Build(); notTools == nil && cat.Len() > 0 {
			return nil, fmt.Errorf("%w\n%s is a tools file; give it with --tools, which every command but chat and serve takes", err, path)
		}
		return nil, err
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // The user may read of the command far from this folder.
	}
	for name, server := range servers {
		if server.URL != "" && !hasAuthorization(server) {
			server.OAuth = login.Account{URL: server.URL, Command: fmt.Sprintf("toolcrib login %s --mcp %s", quotedIfNeeded(name), quotedIfNeeded(path))}
			servers[name] = server
		}
	}
	return servers, nil
}

var plainWord = lazy.Regexp(`^[\w./-]+$`)

func quotedIfNeeded(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return shellWord(word)
}

// hasAuthorization reports whether a server's entry fills the header that a token would go in.
func hasAuthorization(server mcpsource.Server) bool {
	for name := range server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	u, err := url.Parse(server.URL)
	return err == nil && u.User != nil
}
