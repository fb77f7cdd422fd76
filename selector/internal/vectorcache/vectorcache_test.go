package vectorcache_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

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
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The keys start alike, so they share a subfolder. The first is the oldest.
	dir, keys := vectorcache.Dir(t.TempDir()), []vectorcache.Key{{1: 0}, {1: 1}, {1: 2}, {1: 3}, {1: 4}, {1: 5}}
	for _, key := range keys {
		must(dir.Put(key, []float32{1}))
	}
	subfolder := filepath.Join(string(dir), "v1", "00")
	foreign := filepath.Join(subfolder, "0-notes.txt")
	must(os.WriteFile(foreign, []byte("not a vector"), 0o600))
	files, err := filepath.Glob(filepath.Join(subfolder, "*"))
	must(err)
	for i, file := range files {
		must(os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, i-100)))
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
	must(err)
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{0, 0, 0, 0, 0x1c, 0xdf, 0x44, 0x21})
	f.Fuzz(func(t *testing.T, data []byte) {
		vector := vectorcache.Decode(data)
		if vector == nil {
			return
		}
		data = slices.Clone(data)
		if data[0] ^= math.MaxUint8; 4*len(vector)+4 != len(data) || vectorcache.Decode(data) != nil {
			t.Errorf("%x: a wrong length, or damage went unnoticed", data)
		}
	})
}
