package csvexport

import (
	"context"
	"sync"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// A writer is the rangeread.Sink that fills an export's folder. It is safe for concurrent use.
type writer struct {
	folder        *exportdir.Folder
	nodes         *tableSet
	relationships *tableSet

	mutex sync.Mutex
	stats rowStats
}

func newWriter(folder *exportdir.Folder) *writer {
	return &writer{
		folder:        folder,
		nodes:         newTableSet("nodes", ":ID,:LABEL"),
		relationships: newTableSet("relationships", ":START_ID,:END_ID,:TYPE"),
	}
}

// Nodes writes a page of nodes.
func (w *writer) Nodes(_ context.Context, nodes []rangeread.Node) error {
	page := newPage(w.nodes)
	for i := range nodes {
		if err := page.addNode(&nodes[i]); err != nil {
			return err
		}
	}
	return w.writePage(page)
}

// Relationships writes a page of relationships.
func (w *writer) Relationships(_ context.Context, relationships []rangeread.Relationship) error {
	page := newPage(w.relationships)
	for i := range relationships {
		if err := page.addRelationship(&relationships[i]); err != nil {
			return err
		}
	}
	return w.writePage(page)
}

// writePage appends a page's rows and patch lines to their files.
func (w *writer) writePage(page *page) error {
	for table, rows := range page.rows {
		if err := w.folder.Append(table.file(), table.header, rows); err != nil {
			return err
		}
	}
	if page.stats.patched > 0 {
		if err := w.folder.Append(patchFile, "", page.patch); err != nil {
			return err
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.stats.merge(page.stats)
	return nil
}

// close completes the CSV files, and returns the part of the manifest that describes them.
func (w *writer) close() (*Manifest, error) {
	nodeFiles, err := w.nodes.close(w.folder)
	if err != nil {
		return nil, err
	}
	relationshipFiles, err := w.relationships.close(w.folder)
	if err != nil {
		return nil, err
	}
	return &Manifest{
		Patched:           w.stats.patched,
		Checksum:          w.stats.checksum,
		NodeFiles:         nodeFiles,
		RelationshipFiles: relationshipFiles,
		Multiline:         w.stats.multiline,
		LongestRow:        w.stats.longestRow,
	}, nil
}
