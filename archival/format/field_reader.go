package format

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A fieldReader reads the text of a Header, a Ref or an Entity from left to right. Each method consumes one field and
// the separator after it; the last field needs no separator. A malformed field is remembered, and reported by finish.
type fieldReader struct {
	rest      string
	malformed bool
}

func (r *fieldReader) next(separator byte) string {
	field := r.rest
	end := strings.IndexByte(field, separator)
	if end < 0 {
		r.rest = ""
		return field
	}
	r.rest = field[end+1:]
	return field[:end]
}

// skipOmitted consumes the dash that stands for an omitted field, and reports whether there was one.
func (r *fieldReader) skipOmitted() (omitted bool) {
	r.rest, omitted = strings.CutPrefix(r.rest, "- ")
	return omitted
}

func (r *fieldReader) decimal(separator byte) int64 {
	n, err := strconv.ParseInt(r.next(separator), 10, 64)
	if err != nil {
		r.malformed = true
	}
	return n
}

func (r *fieldReader) hexadecimal(separator byte, bits int) uint64 {
	n, err := strconv.ParseUint(r.next(separator), 16, bits)
	if err != nil {
		r.malformed = true
	}
	return n
}

func (r *fieldReader) sourceID(separator byte) SourceID {
	store := r.hexadecimal('-', 32)
	id := r.decimal(separator)
	return SourceID{Store: Store(store), ID: id}
}

func (r *fieldReader) entity(separator byte) Entity {
	origin := r.sourceID('-')
	tag := r.hexadecimal(separator, 32)
	return Entity{ID: origin.ID, Store: origin.Store, Tag: uint32(tag)}
}

func (r *fieldReader) time(separator byte) (time.Time, WallOffset) {
	seconds := r.decimal('+')
	text, offsetText, hasOffset := strings.Cut(r.next(separator), "@")
	nanoseconds, err := strconv.ParseInt(text, 10, 64)
	var offset int64
	if err == nil && hasOffset {
		offset, err = strconv.ParseInt(offsetText, 10, 32)
	}
	if err != nil {
		r.malformed = true
	}
	return time.Unix(seconds, nanoseconds).UTC(), WallOffset{IsSet: hasOffset, Seconds: int32(offset)}
}

// digest also returns the header's spelling, which the length of the digest shows.
func (r *fieldReader) digest(separator byte) (Digest, spelling) {
	var digest Digest
	text := r.next(separator)
	if len(text) != hex.EncodedLen(len(digest)) {
		r.decodeBase64(digest[:], text)
		return digest, compact
	}
	if _, err := hex.Decode(digest[:], []byte(text)); err != nil {
		r.malformed = true
	}
	return digest, hexadecimal
}

func (r *fieldReader) hash(separator byte, hashes spelling) Hash {
	if hashes == hexadecimal {
		return Hash(r.hexadecimal(separator, 64))
	}
	var bytes [8]byte
	r.decodeBase64(bytes[:], r.next(separator))
	return Hash(binary.BigEndian.Uint64(bytes[:]))
}

// decodeBase64 counts a text as malformed unless it has exactly as many bytes as the buffer.
func (r *fieldReader) decodeBase64(into []byte, text string) {
	if len(text) != base64URL.EncodedLen(len(into)) {
		r.malformed = true
		return
	}
	if count, err := base64URL.Decode(into, []byte(text)); err != nil || count != len(into) {
		r.malformed = true
	}
}

// finish fails if a field was malformed or text is left over. The error calls the whole text by this noun.
func (r *fieldReader) finish(noun, text string) error {
	if r.malformed || r.rest != "" {
		return fmt.Errorf("the %s %.120q is malformed", noun, text)
	}
	return nil
}
