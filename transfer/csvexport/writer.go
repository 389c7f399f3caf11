package csvexport

import (
	"context"
	"sync"

	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A writer is the rangeread.Sink that fills an export's folder.
type writer struct {
	folder               *folder
	nodes, relationships *tables

	mutex sync.Mutex
	sums  sums
}

func newWriter(dir string) *writer {
	return &writer{
		folder:        &folder{dir: dir, sizes: map[string]int64{}},
		nodes:         &tables{stem: "nodes", lead: ":ID,:LABEL", placements: map[string]placement{}},
		relationships: &tables{stem: "relationships", lead: ":START_ID,:END_ID,:TYPE", placements: map[string]placement{}},
	}
}

func (w *writer) Nodes(_ context.Context, nodes []rangeread.Node) error {
	return write(w, w.nodes, nodes, (*page).addNode)
}

func (w *writer) Relationships(_ context.Context, relationships []rangeread.Relationship) error {
	return write(w, w.relationships, relationships, (*page).addRelationship)
}

func write[T any](w *writer, into *tables, entities []T, add func(*page, *T) error) error {
	p := &page{tables: into, rows: map[*table][]byte{}}
	for i := range entities {
		if err := add(p, &entities[i]); err != nil {
			return err
		}
	}
	for table, rows := range p.rows {
		if err := w.folder.add(table.file(), table.header, rows); err != nil {
			return err
		}
	}
	if p.patched > 0 {
		if err := w.folder.add(patchFile, "", p.patch); err != nil {
			return err
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.sums.merge(p.sums)
	return nil
}

// close completes the files, and describes them.
func (w *writer) close() (m *Manifest, err error) {
	m = &Manifest{Checksum: w.sums.checksum, Patched: w.sums.patched, Multiline: w.sums.multiline, LongestRow: w.sums.longestRow}
	if m.NodeFiles, err = w.nodes.close(w.folder); err != nil {
		return nil, err
	}
	m.RelationshipFiles, err = w.relationships.close(w.folder)
	return m, err
}
