// Package vectorcache keeps embeddings on disk, by model and text. Start with [Dir].
package vectorcache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
)

// Key identifies one model's vector for one text. It is a plain value.
type Key [sha256.Size]byte

// KeyOf returns the key of a model's vector for text.
func KeyOf(model, text string) Key {
	return sha256.Sum256(append(binary.AppendUvarint(nil, uint64(len(model))), model+text...))
}

// Dir is a folder with one file for each vector: little-endian floats, then a checksum of them.
// Files appear by renaming, and one that a crash left short or garbled reads as missing, so any number of
// goroutines and processes may share a Dir without locks. The empty Dir keeps nothing.
type Dir string

// partialPrefix starts the name of a file that is still being written.
const partialPrefix = "partial-"

func (d Dir) path(key Key) string {
	name := hex.EncodeToString(key[:])
	return filepath.Join(string(d), "v1", name[:2], name[2:])
}

// Get returns the vector for key, or nil.
func (d Dir) Get(key Key) []float32 {
	if d == "" {
		return nil
	}
	path := d.path(key)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	noteUse(path)
	return decode(data)
}

// decode returns the vector in a cache file, or nil if the file is damaged.
func decode(data []byte) []float32 {
	size := len(data) - crc32.Size
	if size <= 0 || size%4 != 0 || crc32.ChecksumIEEE(data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
		return nil
	}
	vector := make([]float32, size/4)
	for i := range vector {
		vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return vector
}

// Put stores the vector for key.
func (d Dir) Put(key Key, vector []float32) error {
	if d == "" {
		return nil
	}
	data, err := binary.Append(nil, binary.LittleEndian, vector)
	if err != nil {
		return err
	}
	path := d.path(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), partialPrefix+"*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
