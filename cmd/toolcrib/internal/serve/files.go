package serve

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
)

// pollInterval is how often the files are looked at. An edit is read once the file has stayed the same for
// that long, so that one which is half written is not.
const pollInterval = 200 * time.Millisecond

// maxComparedBytes is the size of the largest file that is read at each look. The servers' file has the guards,
// and so is read whatever its size.
const maxComparedBytes = 1 << 20

// Sources say where the served tools come from, and who is told what becomes of them.
type Sources struct {
	// MCP, Tuning and APIs are the paths of the files to follow. Each may be empty.
	MCP, Tuning string
	APIs        []string
	// ReadServers reads the file MCP, and ReadAPIs all the files in APIs.
	ReadServers func(path string) (map[string]mcpsource.Server, error)
	ReadAPIs    func() (*catalog.Catalog, error)
	// Options are those of the set of servers. Open fills in Catalog and Background.
	Options mcpsource.Options
	// Address is the host and port at which this command listens, if it does. No server may have it.
	Address string

	// Notef prints a line for the user.
	Notef func(format string, args ...any)
	// OnReady is called after the start and after each edit, once every server has listed its tools or failed.
	OnReady func(*catalog.Catalog, catalog.Tuning)
}

// Files keeps the served catalog in step with the files that it comes from.
type Files struct {
	from  Sources
	tools *Tools
	set   *mcpsource.Set // It has the APIs' tools too, so that every guard covers them.

	// Once Open has returned, only the goroutine that follows the files uses these.
	servers map[string]mcpsource.Server // as they were last read
	apis    *catalog.Catalog
	// unreadable says that the servers' file cannot be read now, and so its guards are unknown.
	unreadable bool

	stop    context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex // It guards the parts of the catalog, and is held until they are published.
	listed *catalog.Catalog
	tuning catalog.Tuning
}

// Open reads the files and starts the servers without waiting for them. It follows both, and gives tools
// each new catalog, until [Files.Close] is called.
func Open(ctx context.Context, from Sources, tools *Tools) (*Files, error) {
	f := &Files{from: from, tools: tools}
	watched := f.watchedFiles() // This comes first, so that an edit during the reading is noticed.
	var err error
	if f.tuning, err = f.readTuning(); err != nil {
		return nil, err
	}
	if f.apis, err = from.ReadAPIs(); err != nil {
		return nil, err
	}
	if from.MCP != "" {
		if f.servers, err = f.readServers(); err != nil {
			return nil, err
		}
	}
	from.Options.Catalog, from.Options.Background = f.apis, true
	if f.set, err = mcpsource.Connect(ctx, f.servers, &from.Options); err != nil {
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

// Set returns the servers.
func (f *Files) Set() *mcpsource.Set { return f.set }

// Close stops following the files, and stops the servers.
func (f *Files) Close() {
	f.stop()
	f.running.Wait()
	if err := f.set.Close(); err != nil {
		f.from.Notef("warning: %v", err)
	}
}

// change edits the parts of the catalog, and publishes the whole.
func (f *Files) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	cat, err := catalog.NewBuilder().Include(f.listed).Tune(f.tuning).Build()
	if err != nil {
		// The tools must still be current, since they carry the guards.
		f.from.Notef("warning: serving without the tuning: %v", err)
		cat = f.listed
	}
	f.tools.publish(cat)
}

// announce waits in the background for the servers, and then says what is served.
func (f *Files) announce(ctx context.Context, listed func()) {
	tuning := f.tuning
	f.running.Go(func() {
		err := f.set.Wait(ctx)
		if listed(); err != nil {
			return
		}
		f.from.OnReady(f.tools.current.Load().catalog, tuning)
	})
}

func (f *Files) readServers() (map[string]mcpsource.Server, error) {
	servers, err := f.from.ReadServers(f.from.MCP)
	if err != nil {
		return nil, err
	}
	if err := f.from.guardAgainstLoops(servers); err != nil {
		return nil, err
	}
	return servers, DistinctNames(servers, f.apis)
}

// DistinctNames refuses another source that has the name of a server, since their tools would mix.
func DistinctNames(servers map[string]mcpsource.Server, others *catalog.Catalog) error {
	for _, other := range others.Sources(nil) {
		if server, ok := servers[other.Name]; ok && !server.Disabled {
			return fmt.Errorf("%q names both an API and an MCP server, or is a source in a tools file; give one another name", other.Name)
		}
	}
	return nil
}

func (f *Files) readTuning() (tuning catalog.Tuning, err error) {
	if f.from.Tuning == "" {
		return tuning, nil
	}
	return catalog.ReadTuning(f.from.Tuning)
}

// reloadServers fails closed, as a restart would: an edit that cannot be read may have added any guard.
func (f *Files) reloadServers() error {
	servers, err := f.readServers()
	if f.unreadable = err != nil; f.unreadable {
		servers = maps.Clone(f.servers)
		for name, server := range servers {
			server.Err = errUnreadable
			servers[name] = server
		}
	} else {
		f.servers = servers
	}
	return errors.Join(err, f.set.Update(servers), f.serveAPIs(f.apis))
}

var errUnreadable = errors.New("its file cannot be read")

func (f *Files) reloadTuning() error {
	tuning, err := f.readTuning()
	if err == nil {
		f.change(func() { f.tuning = tuning })
	}
	return err
}

func (f *Files) reloadAPIs() error {
	apis, err := f.from.ReadAPIs()
	if err == nil {
		err = DistinctNames(f.servers, apis)
	}
	if err != nil {
		return err
	}
	return f.serveAPIs(apis)
}

// serveAPIs gives the set the APIs' tools, which refuse calls while the guards are unknown.
func (f *Files) serveAPIs(apis *catalog.Catalog) error {
	b := catalog.NewBuilder().Include(apis)
	if f.unreadable {
		for _, api := range apis.Sources(nil) {
			b.MarkUnavailable(api.Name)
		}
	}
	served, err := b.Build()
	if err == nil {
		err = f.set.UpdateCatalog(served)
	}
	if err == nil {
		f.apis = apis
	}
	return err
}

// A watchedFile is polled, which also works for a file that an editor replaces or that lies behind a link.
type watchedFile struct {
	path   string
	reload func() error
	// fallback says what is served while the file cannot be read.
	fallback string
	// read and seen are the file's stamps when it was last read, and last looked at.
	read, seen string
}

func (f *Files) watchedFiles() []*watchedFile {
	var files []*watchedFile
	watch := func(path string, reload func() error, fallback string) {
		if path != "" {
			stamp := f.stampOf(path)
			files = append(files, &watchedFile{path: path, reload: reload, fallback: fallback, read: stamp, seen: stamp})
		}
	}
	const lastGood = "keeping the last good catalog"
	watch(f.from.MCP, f.reloadServers, "no tool can be called until the file is mended")
	watch(f.from.Tuning, f.reloadTuning, lastGood)
	for _, path := range f.from.APIs {
		watch(path, f.reloadAPIs, lastGood)
	}
	return files
}

// stampOf returns a text that changes when the file does. A pipe has none, since it can be read only once.
func (f *Files) stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return err.Error()
	} else if !info.Mode().IsRegular() {
		return ""
	}
	// An edit may keep the size and the time, as under Nix or after "cp -p", so the content counts too.
	var content []byte
	if path == f.from.MCP || info.Size() <= maxComparedBytes {
		content, err = os.ReadFile(path)
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), info.Mode(), crc32.ChecksumIEEE(content), err)
}

// follow reloads each file that changes, until ctx ends.
func (f *Files) follow(ctx context.Context, files []*watchedFile) {
	for ticks := time.Tick(pollInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		for _, file := range files {
			before := file.seen
			if file.seen = f.stampOf(file.path); file.seen == before && file.seen != file.read {
				file.read = file.seen
				f.reload(ctx, file)
			}
		}
	}
}

func (f *Files) reload(ctx context.Context, file *watchedFile) {
	listed := f.tools.starting()
	if err := file.reload(); err != nil {
		listed()
		f.from.Notef("warning: %s: %v", file.fallback, err)
		return
	}
	f.from.Notef("reloaded %s", file.path)
	f.announce(ctx, listed)
}
