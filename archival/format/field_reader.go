package format

import (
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

func (r *fieldReader) digest(separator byte) Digest {
	var digest Digest
	decoded, err := hex.AppendDecode(digest[:0], []byte(r.next(separator)))
	if err != nil || len(decoded) != len(digest) {
		r.malformed = true
	}
	return digest
}

// finish fails if a field was malformed or text is left over. The error calls the whole text by this noun.
func (r *fieldReader) finish(noun, text string) error {
	if r.malformed || r.rest != "" {
		return fmt.Errorf("the %s %.120q is malformed", noun, text)
	}
	return nil
}
