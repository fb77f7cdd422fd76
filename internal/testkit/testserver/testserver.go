// Package testserver starts a local provider for one of this project's tests.
package testserver

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// Start starts a server that closes when the test ends. If the shared folder is present, the
// server validates every request against the provider's schema. Options may be nil.
func Start(tb testing.TB, script bindertest.Script, options *bindertest.ServerOptions) *bindertest.Server {
	tb.Helper()
	var o bindertest.ServerOptions
	if options != nil {
		o = *options
	}
	if shared := os.Getenv(testkit.SharedVar); shared != "" && o.SchemaDir == "" {
		o.SchemaDir = filepath.Join(shared, "wire")
	}
	server := bindertest.NewServer(script, &o)
	tb.Cleanup(server.Close)
	return server
}
