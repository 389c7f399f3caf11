package format

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// LargeBytes is the content size above which a document states its size, so that readers can ask for fewer at once.
// It is part of the format, since the _id covers the head.
const LargeBytes = 2 << 10

// A Document is one version of an entity.
type Document struct {
	Header
	Content    Content
	Start, End End // for a relationship
}

// An End is a node that a relationship touches, with the time that it had then. Documents keep whole milliseconds.
type End struct {
	Entity Entity
	Time   time.Time
}

// ContentDigest computes what the stamp's digest must be.
func (d *Document) ContentDigest() Digest {
	if d.Kind == KindRelationship {
		return d.Content.DigestBetween(d.Start.Entity, d.End.Entity)
	}
	return d.Content.Digest()
}

// SearchKey is what finds this document when its id is of no help: a node's key, or else the digest.
func (s Header) SearchKey() Hash {
	if s.Kind == KindRelationship || s.Key.IsZero() {
		return s.Digest.Short()
	}
	return s.Key.Hash
}

// AppendMetadata appends the document's text up to its content. The content and a closing brace complete it.
func (d *Document) AppendMetadata(b []byte) []byte {
	b = append(d.append(append(b, `{"stamp":"`...)), '"')
	b = appendMember(b, "id", d.Source.ID)
	b = appendMember(b, "run", int64(d.Run))
	b = appendMember(b, "key", d.SearchKey().Term())
	if !d.Time.IsZero() {
		b = AppendSearchTime(append(b, `,"time":`...), d.Time)
	}
	if d.Revision > 1 {
		b = append(b, `,"revised":true`...)
	}
	if d.WasDue {
		b = append(b, `,"again":true`...)
	}
	if d.Entity.ID != d.Source.ID {
		b = appendMember(b, "origin", d.Entity.ID)
	}
	if len(d.Content) > LargeBytes {
		b = appendMember(b, "size", int64(len(d.Content)))
	}
	if d.Kind == KindRelationship {
		b = strconv.AppendInt(append(b, `,"ends":[`...), d.Start.Entity.ID, 10)
		b = strconv.AppendInt(append(b, ','), d.End.Entity.ID, 10)
		b = AppendSearchTime(append(b, `],"end_times":[`...), d.Start.Time)
		b = AppendSearchTime(append(b, ','), d.End.Time)
		b = d.Start.Entity.append(append(b, `],"start":"`...))
		b = append(d.End.Entity.append(append(b, `","end":"`...)), '"')
	}
	return append(b, ',')
}

func appendMember(b []byte, name string, n int64) []byte {
	return strconv.AppendInt(append(append(append(b, `,"`...), name...), `":`...), n, 10)
}

// AppendSearchTime appends a time as JSON that a date field takes, cut to the millisecond. Times before 1970 are
// text, because Elasticsearch 7 refuses negative milliseconds.
func AppendSearchTime(b []byte, t time.Time) []byte {
	switch {
	case t.IsZero():
		return append(b, "null"...)
	case t.Unix() < 0:
		return t.UTC().AppendFormat(b, `"2006-01-02T15:04:05.000Z"`)
	}
	return strconv.AppendInt(b, t.UnixMilli(), 10)
}

func parseSearchTime(stored gjson.Result) time.Time {
	if stored.Type == gjson.Number {
		return time.UnixMilli(stored.Int()).UTC()
	}
	return stored.Time()
}

// AppendID appends the document's _id. It ends in a hash of the head, which holds the digest of the content, so a
// change to any byte of a document shows, and writing the same version twice is harmless.
func (d *Document) AppendID(b, head []byte) []byte {
	var seconds int64
	for _, t := range [...]time.Time{d.Start.Time, d.End.Time, d.Time} {
		if !t.IsZero() {
			seconds = t.Unix()
			break
		}
	}
	b = append(strconv.AppendInt(b, d.Source.ID, 10), '_')
	b = append(strconv.AppendInt(b, seconds, 10), '_')
	return strconv.AppendUint(b, uint64(hashOf(head)), 16)
}

// Encode returns the document's _id and text.
func (d *Document) Encode() (id, source string) {
	head := d.AppendMetadata(nil)
	return string(d.AppendID(nil, head)), string(head) + string(d.Content) + "}"
}

// ErrAltered says that a document is not what was written.
var ErrAltered = errors.New("the document does not match its digest")

// ParseDocument reads a stored document and proves it against its _id and its digest. After an error the stamp is
// still returned if it could be read; its Kind is zero otherwise. The content shares memory with source.
func ParseDocument(id, source string) (Document, error) {
	d, err := parseHead(source)
	if err != nil {
		return Document{}, err
	}
	opening := `,"labels":`
	if d.Kind == KindRelationship {
		opening = `,"type":`
	}
	// The head holds no text of users', so the first match is the real one.
	if cut := strings.Index(source, opening) + 1; cut > 0 && strings.HasSuffix(source, "}") {
		d.Content = Content(source[cut : len(source)-1])
		if d.ContentDigest() == d.Digest && string(d.AppendID(make([]byte, 0, 64), append(make([]byte, 0, 512), source[:cut]...))) == id {
			return d, nil
		}
	}
	return d, d.parseReformatted(id, source)
}

// parseHead reads the stamp and the ends, and stops once it has them.
func parseHead(source string) (d Document, err error) {
	wanted := 4
	err = errors.New("the document has no stamp")
	gjson.Parse(source).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "stamp":
			if d.Header, err = ParseHeader(value.Str); d.Kind != KindRelationship {
				return false
			}
		case "start":
			d.Start.Entity = (&fields{rest: value.Str}).entity(' ')
		case "end":
			d.End.Entity = (&fields{rest: value.Str}).entity(' ')
		case "end_times":
			d.Start.Time, d.End.Time = parseSearchTime(value.Get("0")), parseSearchTime(value.Get("1"))
		default:
			return true
		}
		wanted--
		return wanted > 0
	})
	return d, err
}

// parseReformatted accepts a document that a migration tool has given other spacing or another order of members.
func (d *Document) parseReformatted(id, source string) error {
	var content interface{ Content() (Content, error) }
	var err error
	if stored := gjson.Parse(source); d.Kind == KindRelationship {
		content, err = parseRelationship(stored.Get("type"), stored.Get("properties"))
	} else {
		content, err = parseNode(stored.Get("labels"), stored.Get("properties"))
	}
	if err == nil {
		d.Content, err = content.Content()
	}
	if err != nil {
		return err
	}
	wantID, want := d.Encode()
	if wantID != id || d.ContentDigest() != d.Digest || !reflect.DeepEqual(gjson.Parse(want).Value(), gjson.Parse(source).Value()) {
		return ErrAltered
	}
	return nil
}
