package vectorcache

import (
	"cmp"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultBytes holds about 250,000 small vectors.
	DefaultBytes = 1 << 30
	// subfolders is how many a Dir has, one for each first byte of a key.
	subfolders = 256
	// blockBytes is the unit in which most file systems give out space.
	blockBytes = 4096
	// useResolution is how stale a file's time may get before reading it renews that.
	useResolution = time.Hour
)

// Prune keeps the folder to about limit bytes after the added vectors were put there, by removing those that have
// gone unused longest. It never removes one that is in use. A limit of zero means [DefaultBytes].
//
// Keys spread evenly over the subfolders, so each gets an equal share of the limit and only those that grew are
// read. A file that cannot be removed is left.
func (d Dir) Prune(limit int64, added, inUse []Key) {
	if d == "" || len(added) == 0 {
		return
	}
	grown, kept := map[string]bool{}, map[string]bool{}
	for _, key := range added {
		grown[filepath.Dir(d.path(key))] = true
	}
	for _, key := range inUse {
		kept[d.path(key)] = true
	}
	for subfolder := range grown {
		pruneSubfolder(subfolder, cmp.Or(limit, DefaultBytes)/subfolders, kept)
	}
}

func pruneSubfolder(dir string, limit int64, kept map[string]bool) {
	entries, _ := os.ReadDir(dir) // the cache may be deleted at any time
	var removable []os.FileInfo
	var total int64
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !isOurs(entry.Name()) {
			continue
		}
		if total += space(info); !kept[filepath.Join(dir, entry.Name())] {
			removable = append(removable, info)
		}
	}
	slices.SortFunc(removable, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range removable {
		if total <= limit {
			return
		}
		_ = os.Remove(filepath.Join(dir, info.Name()))
		total -= space(info)
	}
}

// isOurs reports whether a file is a vector, or what a crash left of one.
func isOurs(name string) bool {
	return strings.HasPrefix(name, partialPrefix) || len(name) == 2*(sha256.Size-1) && strings.Trim(name, "0123456789abcdef") == ""
}

func space(info os.FileInfo) int64 { return (info.Size() + blockBytes - 1) / blockBytes * blockBytes }

// noteUse renews a file's time, which is what pruning goes by. A cache that cannot be written is not pruned either.
func noteUse(path string) {
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > useResolution {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
}
