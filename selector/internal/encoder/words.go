package encoder

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// maxWordsInMemory is the size of the largest vocabulary whose embeddings are loaded. Those of a multilingual one are
// nine tenths of the model, and a program meets few of them, so they stay in the file.
const maxWordsInMemory = 1 << 16

// wordVectors writes the embedding of a token to out. It is safe for concurrent use.
type wordVectors func(token int32, out []float32) error

// words returns the embeddings of a vocabulary.
func (t *tensors) words(name string, count, width int) wordVectors {
	if !t.has(name, count, width) {
		return nil
	}
	if count > maxWordsInMemory {
		return t.wordsInFile(name, count, width)
	}
	table := kernel.NewTable(count, width)
	t.inChunks(name, count, width, table.Set)
	return func(token int32, out []float32) error {
		table.Get(int(token), out)
		return nil
	}
}

// wordsInFile checks the embeddings now, and reads each when it is needed. It keeps a checksum of each, so that a file
// which is written over gives an error and never a wrong vector.
func (t *tensors) wordsInFile(name string, count, width int) wordVectors {
	entry := t.header[name]
	numbers := numberTypes[entry.Type]
	rowBytes, checksums := width*numbers.size, make([]uint32, 0, count)
	for len(checksums) < count && t.err == nil {
		for data := t.readBytes(name, len(checksums), min(chunkRows, count-len(checksums)), width); len(data) > 0; data = data[rowBytes:] {
			checksums = append(checksums, crc32.ChecksumIEEE(data[:rowBytes]))
		}
	}
	t.keepOpen = true
	rows, path := io.NewSectionReader(t.values, entry.Offsets[0], entry.Offsets[1]-entry.Offsets[0]), t.file.Name()
	return func(token int32, out []float32) error {
		data := make([]byte, rowBytes)
		if _, err := rows.ReadAt(data, int64(token)*int64(rowBytes)); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if crc32.ChecksumIEEE(data) != checksums[token] {
			return fmt.Errorf("%s has changed since it was loaded", path)
		}
		numbers.decode(out, data)
		return nil
	}
}
