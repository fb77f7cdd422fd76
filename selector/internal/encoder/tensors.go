package encoder

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

const (
	// maxHeaderBytes is far more than it takes to list the tensors of any BERT.
	maxHeaderBytes = 16 << 20
	// chunkRows is how many rows are read at a time, so that the floats are never all in memory.
	chunkRows = 64
)

// tensors reads a safetensors file: eight bytes of length, a JSON header of that length, and then the values.
// After a failure its methods return empty values, and err says why.
type tensors struct {
	file     *os.File
	values   *io.SectionReader
	header   map[string]tensor
	buffer   []byte
	claimed  int64  // the bytes of the tensors asked for so far
	checksum uint32 // of the values read so far
	err      error
	// keepOpen says that the model goes on reading the file. It is then closed when the model is collected.
	keepOpen bool
}

// tensor is an entry of the header.
type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func openTensors(path string) (*tensors, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file, and weights in other formats are not supported")
	}
	if err != nil {
		return nil, err
	}
	t := &tensors{file: file}
	if err := t.readHeader(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return t, nil
}

func (t *tensors) close() {
	if !t.keepOpen || t.err != nil {
		_ = t.file.Close() // It was only read.
	}
}

func (t *tensors) readHeader() error {
	info, err := t.file.Stat()
	if err != nil {
		return err
	}
	var start [8]byte
	if _, err := io.ReadFull(t.file, start[:]); err != nil {
		return fmt.Errorf("the file is damaged: %w", err)
	}
	if string(start[:]) == "version " {
		return errors.New("the file is only a Git LFS pointer; run git lfs pull")
	}
	size := binary.LittleEndian.Uint64(start[:])
	if size > maxHeaderBytes {
		return errors.New("the file is damaged, or is not in the safetensors format")
	}
	var entries map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(t.file, int64(size))).Decode(&entries); err != nil {
		return fmt.Errorf("the file is damaged: its header: %w", err)
	}
	delete(entries, "__metadata__")
	t.header = map[string]tensor{}
	for name, text := range entries {
		var entry tensor
		if err := json.Unmarshal(text, &entry); err != nil {
			return fmt.Errorf("the file is damaged: the entry for %q: %w", name, err)
		}
		t.header[strings.TrimPrefix(strings.TrimPrefix(name, "bert."), "roberta.")] = entry
	}
	offset := int64(len(start)) + int64(size)
	t.values = io.NewSectionReader(t.file, offset, max(info.Size()-offset, 0))
	return nil
}

// has reports whether the file holds the named tensor, whole and in the given shape. Ask once for each.
func (t *tensors) has(name string, shape ...int) bool {
	entry, ok := t.header[name]
	size := int64(numberTypes[entry.Type].size)
	for _, n := range shape {
		size *= int64(n)
	}
	switch first, end := entry.Offsets[0], entry.Offsets[1]; {
	case t.err != nil:
	case !ok:
		t.err = fmt.Errorf("the tensor %s is missing", name)
	case size == 0:
		t.err = fmt.Errorf("the type %q of %s is not supported, only F32, F16 and BF16", entry.Type, name)
	case !slices.Equal(entry.Shape, shape):
		t.err = fmt.Errorf("%s has the shape %v, but config.json calls for %v", name, entry.Shape, shape)
	case first < 0 || end < first || end-first != size || end > t.values.Size():
		t.err = fmt.Errorf("the file is damaged or cut short: it does not hold all of %s", name)
	case t.claimed+size > t.values.Size(): // A small file could otherwise fill any amount of memory.
		t.err = errors.New("the file is damaged: its tensors overlap")
	}
	t.claimed += size
	return t.err == nil
}

// readBytes returns count rows of a tensor as they are stored, from row number first on. They are valid until the next call.
func (t *tensors) readBytes(name string, first, count, width int) []byte {
	entry := t.header[name]
	rowBytes := width * numberTypes[entry.Type].size
	t.buffer = slices.Grow(t.buffer[:0], count*rowBytes)[:count*rowBytes]
	if _, t.err = t.values.ReadAt(t.buffer, entry.Offsets[0]+int64(first)*int64(rowBytes)); t.err != nil {
		return nil
	}
	if !numberTypes[entry.Type].allFinite(t.buffer) {
		t.err = fmt.Errorf("the file is damaged: %s holds a value that is not a finite number", name)
		return nil
	}
	t.checksum = crc32.Update(t.checksum, crc32.IEEETable, t.buffer)
	return t.buffer
}

// readRows fills out with count rows of a tensor, from row number first on.
func (t *tensors) readRows(out *kernel.Rows, name string, first, count, width int) {
	numbers, data := numberTypes[t.header[name].Type], t.readBytes(name, first, count, width)
	out.Resize(count, width)
	for i := 0; i < count && t.err == nil; i++ {
		numbers.decode(out.Row(i), data[i*width*numbers.size:])
	}
}

func (t *tensors) vector(name string, width int) []float32 {
	if !t.has(name, width) {
		return nil
	}
	var rows kernel.Rows
	t.readRows(&rows, name, 0, 1, width)
	return rows.Row(0)
}

func (t *tensors) rows(name string, count, width int) *kernel.Rows {
	var rows kernel.Rows
	if t.has(name, count, width) {
		t.readRows(&rows, name, 0, count, width)
	}
	return &rows
}

// matrix returns the rows of the named tensors, which have one shape, quantised and one after another.
func (t *tensors) matrix(count, width int, names ...string) *kernel.Matrix {
	if slices.ContainsFunc(names, func(name string) bool { return !t.has(name, count, width) }) {
		return kernel.NewMatrix(0, 0)
	}
	matrix := kernel.NewMatrix(len(names)*count, width)
	for i, name := range names {
		t.inChunks(name, count, width, func(first int, chunk *kernel.Rows) { matrix.Set(i*count+first, chunk) })
	}
	return matrix
}

// inChunks hands the rows of a tensor to use, a few at a time.
func (t *tensors) inChunks(name string, count, width int, use func(first int, chunk *kernel.Rows)) {
	var chunk kernel.Rows
	for first := 0; first < count && t.err == nil; first += chunkRows {
		t.readRows(&chunk, name, first, min(chunkRows, count-first), width)
		use(first, &chunk)
	}
}
