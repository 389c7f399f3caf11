package format

import "time"

// A Receipt lists the versions that one transaction of a purge deleted from the source.
type Receipt struct {
	Run           RunID     `json:"run"`
	Batch         int64     `json:"batch"` // counts up within the run
	At            time.Time `json:"at"`
	Nodes         []Ref     `json:"nodes"`
	Relationships []Ref     `json:"relationships"`
}

// Refs returns the relationships for Link, and the nodes for any other kind.
func (r *Receipt) Refs(kind Kind) []Ref {
	if kind == Link {
		return r.Relationships
	}
	return r.Nodes
}
