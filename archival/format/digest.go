package format

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"unsafe"
)

// A Digest is the first 96 bits of a SHA-256.
type Digest [12]byte

func digestOf(b []byte) Digest {
	sum := sha256.Sum256(b)
	return Digest(sum[:len(Digest{})])
}

// Digest identifies a node's content.
func (c Content) Digest() Digest {
	return digestOf(unsafe.Slice(unsafe.StringData(string(c)), len(c))) // Content can be too large to copy.
}

// DigestBetween identifies a relationship's content together with its ends.
func (c Content) DigestBetween(start, end Entity) Digest {
	b := make([]byte, 0, 512)
	b = append(b, c...)
	b = append(b, ' ')
	b = start.appendTo(b)
	b = append(b, ' ')
	b = end.appendTo(b)
	return digestOf(b)
}

// Short returns the first 64 bits.
func (d Digest) Short() Hash { return Hash(binary.BigEndian.Uint64(d[:])) }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// A Hash is the first 64 bits of a SHA-256.
type Hash uint64

func hashOf(b []byte) Hash { return digestOf(b).Short() }
