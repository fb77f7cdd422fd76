package vectorcache_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/internal/vectorcache"
)

func TestReadersNeverSeeHalfAVector(t *testing.T) {
	dir, key := vectorcache.Dir(t.TempDir()), vectorcache.KeyOf("model", "text")
	want := slices.Repeat([]float32{0.25, -1}, 2000)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 10 {
				if err := dir.Put(key, want); err != nil || !slices.Equal(dir.Get(key), want) {
					t.Errorf("a vector did not come back whole (error %v)", err)
				}
			}
		})
	}
	group.Wait()
	if dir.Get(vectorcache.KeyOf("mode", "ltext")) != nil {
		t.Error("another model and text share the key")
	}
}

func TestPruningDropsWhatHasGoneUnusedLongest(t *testing.T) {
	// The keys start alike, so they share a subfolder. The first is the oldest.
	dir, keys := vectorcache.Dir(t.TempDir()), []vectorcache.Key{{1: 0}, {1: 1}, {1: 2}, {1: 3}, {1: 4}, {1: 5}}
	for _, key := range keys {
		testkit.Check(t, dir.Put(key, []float32{1}))
	}
	subfolder := filepath.Join(string(dir), "v1", "00")
	foreign := filepath.Join(subfolder, "0-notes.txt")
	testkit.Check(t, os.WriteFile(foreign, []byte("not a vector"), 0o600))
	files, err := filepath.Glob(filepath.Join(subfolder, "*"))
	testkit.Check(t, err)
	for i, file := range files {
		testkit.Check(t, os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, i-100)))
	}

	dir.Get(keys[1])
	const fourFilesEach = 256 * 4 * 4096
	dir.Prune(fourFilesEach, keys[5:], []vectorcache.Key{keys[0], keys[5]})
	var left []int
	for i, key := range keys {
		if dir.Get(key) != nil {
			left = append(left, i)
		}
	}
	if diff := cmp.Diff([]int{0, 1, 4, 5}, left); diff != "" {
		t.Errorf("want the vectors in use, the one just read and the newest (-want +got):\n%s", diff)
	}
	_, err = os.Stat(foreign)
	testkit.Check(t, err)
}

func TestADamagedFileReadsAsMissing(t *testing.T) {
	dir, key := vectorcache.Dir(t.TempDir()), vectorcache.KeyOf("model", "text")
	testkit.Check(t, dir.Put(key, []float32{0.25, -1}))
	path := testkit.Must(filepath.Glob(filepath.Join(string(dir), "*", "*", "*")))[0]
	whole := testkit.Must(os.ReadFile(path))
	for at := range whole {
		changed := slices.Clone(whole)
		changed[at]++
		for _, data := range [][]byte{whole[:at], changed, make([]byte, at+1)} {
			testkit.Check(t, os.WriteFile(path, data, 0o600))
			if vector := dir.Get(key); vector != nil {
				t.Errorf("%x gave %v", data, vector)
			}
		}
	}
}
