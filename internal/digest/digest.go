// Package digest makes the short fingerprints that conversations store.
// Saved conversations hold its output, so the function must never change.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
)

// A Sum is a running fingerprint of a list of strings. The zero value is ready.
type Sum struct {
	h   hash.Hash
	buf []byte
}

// Add appends texts to the list.
func (s *Sum) Add(texts ...string) {
	if s.h == nil {
		s.h = sha256.New()
	}
	for _, text := range texts {
		s.buf = append(binary.AppendUvarint(s.buf[:0], uint64(len(text))), text...)
		s.h.Write(s.buf)
	}
}

// String returns the fingerprint so far, as 32 hex digits.
func (s *Sum) String() string {
	s.Add()
	return hex.EncodeToString(s.h.Sum(s.buf[:0])[:16])
}

// Of returns the fingerprint of texts.
func Of(texts ...string) string {
	var s Sum
	s.Add(texts...)
	return s.String()
}
