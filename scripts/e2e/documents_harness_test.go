package e2e

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// hits refreshes an index or a pattern, given by its full name, and returns all its documents as a search does. Those
// of one index come in the order in which they were last written.
func (s *site) hits(index string) []gjson.Result {
	s.t.Helper()
	const most = 10000 // A search returns no more.
	s.archive.Do("POST", index+"/_refresh", "")
	answer := s.archive.Do("GET", fmt.Sprintf("%s/_search?size=%d&sort=_seq_no", index, most), "")
	hits := gjson.GetBytes(answer, "hits.hits").Array()
	if len(hits) == most {
		s.t.Fatalf("one search cannot read all documents of %s", index)
	}
	return hits
}

// storedText returns all documents of an index or a pattern as one text.
func (s *site) storedText(index string) string {
	s.t.Helper()
	var text strings.Builder
	for _, hit := range s.hits(index) {
		text.WriteString(hit.Raw)
	}
	return text.String()
}

// requireNoTrace requires that no document of any of the archive's indices has a text.
func (s *site) requireNoTrace(text string) {
	s.t.Helper()
	for _, index := range s.archive.Indices() {
		count := s.archive.Count(index)
		documents := s.hits(index)
		if int64(len(documents)) != count {
			s.t.Fatalf("read %d of the %d documents of %s", len(documents), count, index)
		}
		for _, document := range documents {
			if strings.Contains(document.Raw, text) {
				s.t.Errorf("%s has %q in %.1000s", index, text, document.Raw)
				break
			}
		}
	}
}

// A storedDocument is a document of the archive that a test damages, and may put back.
type storedDocument struct {
	archive  *testbed.Archive
	path     string
	original string
}

// document returns the first document of an index that holds a text.
func (s *site) document(index, text string) storedDocument {
	s.t.Helper()
	index = s.archive.Prefix + "-" + index
	for _, hit := range s.hits(index) {
		if source := hit.Get("_source").Raw; strings.Contains(source, text) {
			return storedDocument{archive: s.archive, path: index + "/_doc/" + hit.Get("_id").Str, original: source}
		}
	}
	s.t.Fatalf("no document of %s holds %s", index, text)
	return storedDocument{}
}

// replace stores the original with one text replaced.
func (d storedDocument) replace(old, with string) {
	d.archive.Do("PUT", d.path, strings.Replace(d.original, old, with, 1))
}

func (d storedDocument) remove()  { d.archive.Do("DELETE", d.path, "") }
func (d storedDocument) putBack() { d.archive.Do("PUT", d.path, d.original) }
