package bindertest

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// A digest identifies part of a request, for the cache and for signatures.
type digest [sha256.Size]byte

func hash(parts ...string) digest {
	var b []byte
	for _, p := range parts {
		b = append(append(strconv.AppendInt(b, int64(len(p)), 10), ':'), p...)
	}
	return sha256.Sum256(b)
}

// then extends a chain of digests.
func (d digest) then(next digest) digest { return sha256.Sum256(append(d[:], next[:]...)) }

func (d digest) String() string { return hex.EncodeToString(d[:12]) }

// sign makes a signature that any Server can check. It detects accidents, and is no secret.
func sign(parts ...string) string { return hash("signature").then(hash(parts...)).String() }
