package format

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// ErrAltered says that a document is not what was written.
var ErrAltered = errors.New("the document does not match its digest")

var errNoHeader = errors.New("the document has no stamp")

// ParseDocument reads a stored document and proves it against its _id and its digest. After an error the header is
// still returned if it could be read; its Kind is zero otherwise. The content shares memory with source.
func ParseDocument(id, source string) (Document, error) {
	document, err := parseMetadata(source)
	if err != nil {
		return Document{}, err
	}
	if metadata, content, found := cutContent(source, document.Kind); found {
		document.Content = content
		if document.ContentDigest() == document.Digest && document.hasID(id, metadata) {
			return document, nil
		}
	}
	// The bytes are not those that were written, but they may still mean the same.
	err = document.parseReformatted(id, source)
	return document, err
}

// parseMetadata reads the header and, for a relationship, the ends. It stops as soon as it has them.
func parseMetadata(source string) (Document, error) {
	var document Document
	err := errNoHeader
	var until, cause gjson.Result
	membersLeft := 4 // the stamp, and the three of a relationship's ends
	gjson.Parse(source).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "until": // An ending precedes the stamp.
			until = value
			return true
		case "ending":
			cause = value
			return true
		case "stamp":
			document.Header, err = ParseHeader(value.Str)
			if document.Kind != KindRelationship {
				return false
			}
		case "start":
			document.Start.Entity = parseEndEntity(value.Str)
		case "end":
			document.End.Entity = parseEndEntity(value.Str)
		case "end_times":
			document.Start.Time = parseSearchTime(value.Get("0"))
			document.End.Time = parseSearchTime(value.Get("1"))
		default:
			return true
		}
		membersLeft--
		return membersLeft > 0
	})
	document.Ending = EndingOf(until, cause)
	return document, err
}

// parseEndEntity reports no error, since a malformed end fails the check of the digest or of the _id.
func parseEndEntity(text string) Entity {
	fields := fieldReader{rest: text}
	return fields.entity(' ')
}

// parseSearchTime reads what AppendSearchTime wrote.
func parseSearchTime(stored gjson.Result) time.Time {
	if stored.Type == gjson.Number {
		return time.UnixMilli(stored.Int()).UTC()
	}
	return stored.Time()
}

// FilingTimeIn reads the FilingTime from the members that repeat it, for a document whose header is unreadable.
func FilingTimeIn(source string) time.Time {
	var document Document
	document.Time = parseSearchTime(gjson.Get(source, "time"))
	document.Start.Time = parseSearchTime(gjson.Get(source, "end_times.0"))
	document.End.Time = parseSearchTime(gjson.Get(source, "end_times.1"))
	return document.FilingTime()
}

// cutContent splits a document that is laid out as Encode writes it.
func cutContent(source string, kind Kind) (metadata string, content Content, found bool) {
	opening := `,"labels":`
	if kind == KindRelationship {
		opening = `,"type":`
	}
	// The metadata holds no text from the graph, so the first match is the real one.
	comma := strings.Index(source, opening)
	if comma < 0 || !strings.HasSuffix(source, "}") {
		return "", "", false
	}
	return source[:comma+1], Content(source[comma+1 : len(source)-1]), true
}

// hasID reports whether id is the _id that belongs to this metadata. Its buffers stay on the stack.
func (d *Document) hasID(id, metadata string) bool {
	members, found := strings.CutPrefix(metadata, d.openingUnder(id))
	if !found {
		return false
	}
	if strings.HasPrefix(members, rewrittenName) {
		_, others, _ := strings.Cut(members, ",")
		return strings.HasPrefix(members, rewrittenMember(id, others))
	}
	metadataBytes := append(make([]byte, 0, 512), '{')
	metadataBytes = append(metadataBytes, members...)
	return d.isIDOf(id, metadataBytes)
}

// parseReformatted accepts a document that a migration tool has given other spacing or another order of members. It
// encodes the document anew under its _id, and requires the same digest and the same JSON values.
func (d *Document) parseReformatted(id, source string) error {
	stored := gjson.Parse(source)
	d.Ending = EndingOf(stored.Get("until"), stored.Get("ending"))
	entity, err := parseContentMembers(stored, d.Kind)
	if err != nil {
		return err
	}
	if d.Content, err = entity.Content(); err != nil {
		return err
	}
	if d.ContentDigest() != d.Digest {
		return ErrAltered
	}
	if !reflect.DeepEqual(gjson.Parse(d.EncodeUnder(id)).Value(), stored.Value()) {
		return ErrAltered
	}
	return nil
}

type nodeOrRelationship interface {
	Content() (Content, error)
}

// parseContentMembers reads the content of a document, wherever in it the two members stand.
func parseContentMembers(document gjson.Result, kind Kind) (nodeOrRelationship, error) {
	if kind == KindRelationship {
		return parseRelationship(document.Get("type"), document.Get("properties"))
	}
	return parseNode(document.Get("labels"), document.Get("properties"))
}
