package elastic

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A tooLargeError says that the server cannot store or return one document, though it can others. It is not Transient.
type tooLargeError struct {
	verb     string // "store" or "return"
	bytes    int64  // the document's size
	shortage *shortage
}

func (e *tooLargeError) Error() string {
	cause := fmt.Sprintf("at %s it is too large for Elasticsearch to %s", byteSize(e.bytes), e.verb)
	short := e.shortage
	if short.setting == "" {
		return cause + " (it answered 413); raise http.max_content_length, or the limit of a proxy in front of it"
	}
	need := "it needs " + byteSize(short.own)
	if !short.neverFits() {
		need += " beside the " + byteSize(short.others) + " in use"
	}
	return fmt.Sprintf("%s (%s, and the limit is %s); give Elasticsearch a larger heap, or raise %s",
		cause, need, byteSize(short.limit), short.setting)
}

// byteSize words a size as "1.5 MiB" or "12 KiB".
func byteSize(bytes int64) string {
	const kib, mib = 1 << 10, 1 << 20
	inUnits := func(unit float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes)/unit), ".0") }
	if bytes < mib {
		return inUnits(kib) + " KiB"
	}
	return inUnits(mib) + " MiB"
}

// oversizedDocuments remembers which documents were too large. A purge that copies one again then neither waits for the
// server once more, nor stores further versions that it cannot read back.
type oversizedDocuments struct {
	causes sync.Map // an error for each oversizedKey
}

type oversizedKey struct {
	source format.SourceID
	digest format.Digest
}

// remember keeps the cause for a short while only, since the server may be given more memory.
func (o *oversizedDocuments) remember(header format.Header, cause error) {
	const forgetAfter = 10 * time.Minute
	key := oversizedKey{header.Source, header.Digest}
	o.causes.Store(key, cause)
	time.AfterFunc(forgetAfter, func() { o.causes.Delete(key) })
}

// recall returns nil unless the same content under the same source id was too large.
func (o *oversizedDocuments) recall(header format.Header) error {
	stored, _ := o.causes.Load(oversizedKey{header.Source, header.Digest})
	cause, _ := stored.(error)
	return cause
}
