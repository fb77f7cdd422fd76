package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// A Digest identifies part of a request, for the cache and for signatures.
type Digest [sha256.Size]byte

// Hash returns the digest of parts.
func Hash(parts ...string) Digest {
	var b []byte
	for _, p := range parts {
		b = append(append(strconv.AppendInt(b, int64(len(p)), 10), ':'), p...)
	}
	return sha256.Sum256(b)
}

// Then extends a chain of digests.
func (d Digest) Then(next Digest) Digest { return sha256.Sum256(append(d[:], next[:]...)) }

func (d Digest) String() string { return hex.EncodeToString(d[:12]) }

// Sign makes a signature that any Server can check. It detects accidents, and is no secret.
func Sign(parts ...string) string { return Hash("signature").Then(Hash(parts...)).String() }
