package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// pollInterval is how often the files are looked at. An edit is read once the file has stayed the same for
// that long, so that one which is half written is not.
const pollInterval = 200 * time.Millisecond

// servedFiles keeps the served catalog in step with the files that it comes from.
type servedFiles struct {
	flags *serveCommand
	con   *console
	tools *servedTools
	set   *mcpsource.Set
	// servers are the last good settings.
	servers map[string]mcpsource.Server

	stop    context.CancelFunc
	running sync.WaitGroup

	mu           sync.Mutex // It guards the parts of the catalog, and is held until they are published.
	listed, apis *catalog.Catalog
	tuning       catalog.Tuning
}

// openFiles reads the files, starts the servers without waiting for them, and follows both until close is called.
func (c *serveCommand) openFiles(ctx context.Context, con *console, tools *servedTools) (*servedFiles, error) {
	f := &servedFiles{flags: c, con: con, tools: tools}
	watched := f.watchedFiles() // This comes first, so that an edit during the reading is noticed.
	var err error
	if f.tuning, err = c.readTuning(); err != nil {
		return nil, err
	}
	if f.apis, err = c.callableAPIs(con, nil); err != nil {
		return nil, err
	}
	if c.MCP != "" {
		if f.servers, err = f.readServers(); err != nil {
			return nil, err
		}
	}
	if f.set, err = mcpsource.Connect(ctx, f.servers, &mcpsource.Options{Background: true, Report: warnStatus(con)}); err != nil {
		return nil, err
	}
	ctx, f.stop = context.WithCancel(ctx)
	unwatch := f.set.Watch(func(listed *catalog.Catalog) { f.change(func() { f.listed = listed }) })
	f.announce(ctx, tools.starting())
	f.running.Go(func() {
		defer unwatch()
		f.follow(ctx, watched)
	})
	return f, nil
}

func (f *servedFiles) close() {
	f.stop()
	f.running.Wait()
	if err := f.set.Close(); err != nil {
		f.con.notef("warning: %v", err)
	}
}

// change edits the parts of the catalog, and publishes the whole.
func (f *servedFiles) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	cat, err := catalog.NewBuilder().Include(f.listed).Include(f.apis).Tune(f.tuning).Build()
	if err != nil {
		// There are too many tools. The servers' must still be current, since they carry the guards.
		f.con.notef("warning: serving neither the APIs nor the tuning: %v", err)
		cat = f.listed
	}
	f.tools.publish(cat)
}

// announce waits in the background for the servers, and then says what is served.
func (f *servedFiles) announce(ctx context.Context, listed func()) {
	tuning := f.tuning
	f.running.Go(func() {
		err := f.set.Wait(ctx)
		if listed(); err != nil {
			return
		}
		cat := f.tools.current.Load().catalog
		warnGone(f.con, f.flags.Tuning, cat, tune.Gone(cat, tuning))
		warnAllow(f.con, f.flags.Allow, cat)
		f.tools.warnPins(ctx, cat)
		f.con.notef("%d tools behind request_tools", cat.Len())
	})
}

// readServers reads the mcpServers file. A server whose entry has become flawed keeps its last good settings.
func (f *servedFiles) readServers() (map[string]mcpsource.Server, error) {
	servers, err := readServers(f.flags.MCP)
	if err != nil {
		return nil, err
	}
	if err := f.flags.guardAgainstLoops(servers); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if !server.Disabled && slices.ContainsFunc(f.apis.Sources(nil), func(api catalog.Source) bool { return api.Name == name }) {
			return nil, sharedNameError(name)
		}
		if old, had := f.servers[name]; server.Err != nil && had && old.Err == nil {
			f.con.notef("warning: MCP server %q keeps its last good settings: %v", name, server.Err)
			servers[name] = old
		}
	}
	return servers, nil
}

func (f *servedFiles) reloadServers() error {
	servers, err := f.readServers()
	if err != nil {
		return err
	}
	f.servers = servers
	return f.set.Update(servers)
}

func (f *servedFiles) reloadTuning() error {
	tuning, err := f.flags.readTuning()
	if err == nil {
		f.change(func() { f.tuning = tuning })
	}
	return err
}

func (f *servedFiles) reloadAPIs() error {
	apis, err := f.flags.callableAPIs(f.con, nil)
	if err == nil {
		err = distinctSources(f.set.Catalog(), apis)
	}
	if err == nil {
		f.change(func() { f.apis = apis })
	}
	return err
}

// A watchedFile is polled, which also works for a file that an editor replaces or that lies behind a link.
type watchedFile struct {
	path   string
	reload func() error
	// read and seen are the file's stamps when it was last read, and last looked at.
	read, seen string
}

func (f *servedFiles) watchedFiles() []*watchedFile {
	var files []*watchedFile
	watch := func(path string, reload func() error) {
		if path != "" {
			stamp := stampOf(path)
			files = append(files, &watchedFile{path: path, reload: reload, read: stamp, seen: stamp})
		}
	}
	watch(f.flags.MCP, f.reloadServers)
	watch(f.flags.Tuning, f.reloadTuning)
	apis, _ := f.flags.apis() // Validate has checked them.
	for _, a := range apis {
		watch(a.path, f.reloadAPIs)
	}
	return files
}

// stampOf returns a text that changes when the file does. A pipe has none, since it can be read only once.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return err.Error()
	} else if !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), info.Mode())
}

// follow reloads each file that changes, until ctx ends.
func (f *servedFiles) follow(ctx context.Context, files []*watchedFile) {
	for ticks := time.Tick(pollInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		for _, file := range files {
			before := file.seen
			if file.seen = stampOf(file.path); file.seen == before && file.seen != file.read {
				file.read = file.seen
				f.reload(ctx, file)
			}
		}
	}
}

func (f *servedFiles) reload(ctx context.Context, file *watchedFile) {
	listed := f.tools.starting()
	if err := file.reload(); err != nil {
		listed()
		f.con.notef("warning: keeping the last good catalog: %v", err)
		return
	}
	f.con.notef("reloaded %s", file.path)
	f.announce(ctx, listed)
}
