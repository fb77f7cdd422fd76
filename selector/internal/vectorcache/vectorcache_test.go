package vectorcache_test

import (
	"math"
	"slices"
	"sync"
	"testing"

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
