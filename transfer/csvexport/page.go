package csvexport

import (
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A page turns one batch of entities into CSV rows and patch lines, in memory. Each worker fills a page of its own, so
// workers wait for each other only to look up a table and to append to the files.
type page struct {
	tables *tableSet
	rows   map[*table][]byte
	patch  []byte
	stats  rowStats

	row row // of the current entity
}

func newPage(tables *tableSet) *page {
	return &page{tables: tables, rows: map[*table][]byte{}}
}

// rowStats is what the manifest needs to know about the rows.
type rowStats struct {
	checksum   format.Checksum
	patched    int64 // entities with a line in the patch
	longestRow int   // in bytes
	multiline  bool  // some field holds a line break
}

func (s *rowStats) merge(other rowStats) {
	s.checksum.Merge(other.checksum)
	s.patched += other.patched
	s.longestRow = max(s.longestRow, other.longestRow)
	s.multiline = s.multiline || other.multiline
}

// addNode always writes a row, which gives the node its id. Labels and properties that the row cannot carry go into
// the patch.
func (p *page) addNode(stored *rangeread.Node) error {
	shown, err := stored.Shown()
	if err != nil {
		return err
	}
	node, err := shown.Node()
	if err != nil {
		return fmt.Errorf("decode the node %s: %w", stored.Entity, err)
	}
	digest := stored.Digest
	if shown != stored.Content {
		digest = shown.Digest()
	}
	p.stats.checksum.AddNode(stored.ID, digest)

	leftoverLabels := p.row.setNodeFields(stored.ID, node.Labels)
	p.row.setProperties(node.Properties)
	layout := p.tables.layoutFor(&p.row)
	if layout.table == nil {
		// There is always a table for rows without properties.
		p.row.setProperties(nil)
		p.row.leftover = append(p.row.leftover, node.Properties...)
		layout = p.tables.layoutFor(&p.row)
	}
	p.addRow(layout)

	if len(leftoverLabels) == 0 && len(p.row.leftover) == 0 {
		return nil
	}
	content, err := format.Node{Labels: leftoverLabels, Properties: p.row.leftover}.Content()
	if err != nil {
		return err
	}
	p.patch = appendNodePatch(p.patch, stored.ID, content)
	p.stats.patched++
	return nil
}

// addRelationship writes a row or a patch line, never both. The importer does not say which id a relationship gets,
// so the patch could not find it again.
func (p *page) addRelationship(stored *rangeread.Relationship) error {
	relationship, err := stored.Content.Relationship()
	if err != nil {
		return fmt.Errorf("decode the relationship %s: %w", stored.Entity, err)
	}
	p.stats.checksum.AddRelationship(stored.StartID, stored.EndID, stored.Content)

	p.row.setProperties(relationship.Properties)
	if len(p.row.leftover) == 0 && isImportableName(relationship.Type) {
		if layout := p.tables.layoutFor(&p.row); layout.table != nil {
			p.row.setRelationshipFields(stored.StartID, stored.EndID, relationship.Type)
			p.addRow(layout)
			return nil
		}
	}
	p.patch = appendRelationshipPatch(p.patch, stored.StartID, stored.EndID, stored.Content)
	p.stats.patched++
	return nil
}

// addRow adds the current row to the text of its table.
func (p *page) addRow(layout layout) {
	rows := p.rows[layout.table]
	start := len(rows)
	if needed := p.row.size(); cap(rows)-start < needed {
		// This doubles the buffer, whereas append grows a large slice by only a quarter.
		rows = slices.Grow(rows, start+needed)
	}
	rows = p.row.appendTo(rows, layout.cellOrder)
	p.stats.longestRow = max(p.stats.longestRow, len(rows)-start)
	p.stats.multiline = p.stats.multiline || p.row.hasLineBreak()
	p.rows[layout.table] = append(rows, '\n')
}
