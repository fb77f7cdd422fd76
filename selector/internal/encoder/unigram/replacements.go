package unigram

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/rivo/uniseg"
)

// longestCluster is the most bytes of a character with its marks that the reference looks up as one.
const longestCluster = 5

// replacements is SentencePiece's table of characters to normalise. The zero value replaces nothing.
type replacements struct {
	// trie is a double array of 32-bit nodes, whose leaves are offsets into texts.
	trie []byte
	// texts is the replacements, each ended by a zero byte.
	texts string
}

// readReplacements reads the size of the trie in four bytes, the trie, and then the texts.
func readReplacements(data []byte) (replacements, error) {
	if len(data) == 0 {
		return replacements{}, nil
	}
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return replacements{}, errors.New("the normalizer's table of characters is damaged")
	}
	size, rest := binary.LittleEndian.Uint32(data), data[4:]
	return replacements{trie: rest[:size], texts: string(rest[size:])}, nil
}

// apply normalises text. Bytes that are not UTF-8 count as the replacement character.
func (r replacements) apply(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for cluster, state := "", -1; text != ""; {
		cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if replaced, ok := r.find(cluster); ok && len(cluster) <= longestCluster {
			out.WriteString(replaced)
			continue
		}
		for _, character := range cluster {
			if replaced, ok := r.find(string(character)); ok {
				out.WriteString(replaced)
			} else {
				out.WriteRune(character)
			}
		}
	}
	return out.String()
}

// find returns the replacement for the shortest start of key that has one.
func (r replacements) find(key string) (replaced string, ok bool) {
	at := r.node(0).children()
	for i := 0; i < len(key) && key[i] != 0; i++ {
		at ^= uint32(key[i])
		n := r.node(at)
		if n.label() != uint32(key[i]) {
			break
		}
		if at ^= n.children(); n.endsKey() {
			replaced, _, _ = strings.Cut(r.texts[min(r.node(at).value(), len(r.texts)):], "\x00")
			return replaced, true
		}
	}
	return "", false
}

// node returns a node that matches nothing if there is none at the given place.
func (r replacements) node(at uint32) node {
	if int64(at) >= int64(len(r.trie)/4) {
		return 0
	}
	return node(binary.LittleEndian.Uint32(r.trie[4*at:]))
}

// A node is packed as in the darts-clone library.
type node uint32

func (n node) label() uint32    { return uint32(n) & (1<<31 | 0xff) }
func (n node) endsKey() bool    { return n>>8&1 == 1 }
func (n node) children() uint32 { return uint32(n >> 10 << (n & (1 << 9) >> 6)) }
func (n node) value() int       { return int(n &^ (1 << 31)) }
