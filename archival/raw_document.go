package archival

import "fmt"

// A RawDocument is a document as the server returns it, neither decoded nor checked.
//
// Raw documents come in pages. A page is valid only during the visit, so copy the documents that outlive it. Their
// strings stay valid, but keep the whole page in memory unless they are cloned.
type RawDocument struct {
	Index  string
	ID     string
	Source string // JSON
}

// Path names the document for a message, by the path under which Elasticsearch serves it.
func (d RawDocument) Path() string { return fmt.Sprintf("%s/_doc/%.100s", d.Index, d.ID) }
