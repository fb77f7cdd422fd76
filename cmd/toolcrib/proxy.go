package main

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

type proxyCommand struct {
	Upstream string      `required:"" placeholder:"URL" help:"The base URL that the client uses today, such as https://api.openai.com/v1."`
	Listen   string      `default:"127.0.0.1:0" placeholder:"ADDR" help:"The host and port to listen on. A port alone is on 127.0.0.1, and the default is a free one there."`
	Mode     binder.Mode `placeholder:"MODE" help:"How added tools travel: positional, deferred, append or allowed. The default suits the API and model."`
	Pin      []string    `placeholder:"NAME" help:"A tool to send with every request: its name, its ID, or a pattern with * and ?. May be repeated."`
	Hide     []string    `placeholder:"PATTERN" help:"Hold back only the tools that match: a name, an ID, or a pattern with * and ?. May be repeated. By default an agent's own tools stay, and those of its servers are held back."`

	recordFlags
	taskFlags
	searchFlags
	Preload          bool    `group:"Ranking" default:"true" negatable:"" help:"Bind confident matches for each message before the model sees it. This is the default."`
	PreloadThreshold float64 `group:"Ranking" placeholder:"X" help:"How confident such a match must be, above 0 and at most 1. The default is the tuning file's, or else 0.5."`
}

// Help is shown by kong.
func (*proxyCommand) Help() string {
	return `The first line on standard output is the base URL to give the client in place of the upstream's. The client keeps its key and its tools. Standard error says what each request saved, and the totals at the end. GET /healthz is a health check.`
}

// Validate is called by kong.
func (c *proxyCommand) Validate() error {
	if _, err := c.upstream(); err != nil && c.Upstream != "" {
		return err
	}
	return errors.Join(checkAddress("--listen", c.Listen), c.options().Check(), c.searchFlags.Validate())
}

// upstream reads --upstream. Its errors do not repeat the flag, which may hold a key.
func (c *proxyCommand) upstream() (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(c.Upstream), "/"))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("--upstream must be an http or https URL, such as https://api.openai.com/v1")
	case u.User != nil || u.RawQuery != "":
		return nil, errors.New("--upstream may have no password or query, since the proxy holds no key; let the client send them")
	}
	return u, nil
}

func (c *proxyCommand) options() *transport.Options {
	return &transport.Options{Mode: c.Mode, Pinned: c.Pin, Hide: c.Hide, NoPreload: !c.Preload, PreloadThreshold: c.PreloadThreshold}
}

func (c *proxyCommand) Run(ctx context.Context, con *console) error {
	upstream, err := c.upstream()
	if err != nil {
		return err
	}
	opts := c.options()
	report := &proxyReport{con: con, advised: map[transport.PassReason]bool{}, warned: map[string]bool{}}
	onEvent, stopRecording, err := c.recording(con, c.RecordTasks, report.show)
	if err != nil {
		return err
	}
	defer stopRecording()
	opts.OnEvent = onEvent
	if opts.Tuning, err = c.readTuning(); err != nil {
		return err
	}
	ranker, finish := c.ranker(ctx, con)
	opts.Ranker = ranker
	// Indexing nothing loads the ranker's model, so that a failure comes now and not with the first request.
	_, err = ranker.Index(ctx, nil)
	if finish(); err != nil {
		return err
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", withHost(c.Listen))
	if err != nil {
		return err
	}
	defer listener.Close()
	address := *listener.Addr().(*net.TCPAddr)
	local := address.IP.IsLoopback()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	signalled, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(signalled, stop) // A second signal ends the process at once.

	con.printf("%s", &url.URL{Scheme: "http", Host: address.String(), Path: upstream.Path})
	if !local {
		con.notef("warning: other machines can reach %s through this proxy, and their keys travel to it unencrypted", upstream.Host)
	}
	defer report.showTotals()
	return serveUntil(signalled, listener, refuseOtherSites(newProxy(upstream, opts, con), local))
}
