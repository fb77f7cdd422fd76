package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// drainTimeout is how long the replies that are under way have to finish once a server is told to stop.
	drainTimeout = 30 * time.Second
	// headerTimeout and idleTimeout free the connections of clients that send nothing.
	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
)

// withHost returns an address to listen on, in which a port alone is on the loopback interface.
func withHost(address string) string {
	if !strings.Contains(address, ":") {
		return net.JoinHostPort("127.0.0.1", address)
	}
	return address
}

// checkAddress checks the value of a flag that says where to listen.
func checkAddress(flag, address string) error {
	_, port, _ := net.SplitHostPort(withHost(address))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%s takes a port, or a host and a port such as 127.0.0.1:8765, and not %q", flag, address)
	}
	return nil
}

// serveUntil serves until ctx ends, and then lets the replies that are under way finish.
func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		return errors.Join(fmt.Errorf("replies were cut off after a wait of %v", drainTimeout), server.Close())
	}
	return nil
}
