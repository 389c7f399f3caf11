package format

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// A spelling is how a document writes its hashes. They do not compress, so their length is much of a document's size
// on disk. A document keeps the spelling of its _id for good.
type spelling int

const (
	compact     spelling = iota // of every new document
	hexadecimal                 // of those that format 1 wrote
)

// base64URL is also what Elasticsearch recognises in an _id, and then stores as bytes.
var base64URL = base64.RawURLEncoding.Strict()

// spellingOf goes by the first character of an _id. A compact one never begins with a digit, since a Neo4j id has only
// 63 bits.
func spellingOf(documentID string) spelling {
	if documentID != "" && '0' <= documentID[0] && documentID[0] <= '9' {
		return hexadecimal
	}
	return compact
}

func (s spelling) appendDigest(b []byte, digest Digest) []byte {
	if s == hexadecimal {
		return hex.AppendEncode(b, digest[:])
	}
	return base64URL.AppendEncode(b, digest[:])
}

func (s spelling) appendHash(b []byte, hash Hash) []byte {
	if s == hexadecimal {
		return strconv.AppendUint(b, uint64(hash), 16)
	}
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], uint64(hash))
	return base64URL.AppendEncode(b, bytes[:])
}

// term is the signed number under which Elasticsearch finds a search key.
func (s spelling) term(key Hash) int64 {
	if s == hexadecimal {
		return int64(key)
	}
	return int64(key) >> 32
}

// Terms returns all numbers under which a document with this search key may be found. Other keys share them.
func (h Hash) Terms() []int64 { return []int64{compact.term(h), hexadecimal.term(h)} }

// appendID appends the _id of a document, given the hash of its metadata.
func (s spelling) appendID(b []byte, d *Document, hash Hash) []byte {
	if s == hexadecimal {
		b = strconv.AppendInt(b, d.Source.ID, 10)
		b = append(b, '_')
		b = strconv.AppendInt(b, secondsOrZero(d.FilingTime()), 10)
		b = append(b, '_')
		return s.appendHash(b, hash)
	}
	// The Neo4j id comes first, so that neighbouring _ids share a prefix, which the server stores once.
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], uint64(d.Source.ID))
	binary.BigEndian.PutUint64(bytes[8:], uint64(hash))
	return base64URL.AppendEncode(b, bytes[:])
}

func secondsOrZero(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

// Neo4jIDIn returns the Neo4j id with which a document's _id begins.
func Neo4jIDIn(documentID string) (id int64, wellFormed bool) {
	if spellingOf(documentID) == hexadecimal {
		digits, _, _ := strings.Cut(documentID, "_")
		id, err := strconv.ParseInt(digits, 10, 64)
		return id, err == nil
	}
	bytes, err := base64URL.DecodeString(documentID)
	if err != nil || len(bytes) != 16 {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(bytes)), true
}
