package csvexport

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// maxRowBytes keeps the importer's read buffers, of which it has one for each thread, within a small heap.
const maxRowBytes = 7 << 20

// A page turns one call's entities into text. Workers fill pages side by side, and meet only to append them.
type page struct {
	tables *tables
	rows   map[*table][]byte
	patch  []byte
	sums

	// Of the entity in hand.
	lead, cells, signature []byte
	columns                []column
	cellEnds               []int
	rest                   format.Properties // what its row cannot carry
}

// sums are what the manifest needs to know of all rows.
type sums struct {
	checksum   format.Checksum
	patched    int64
	longestRow int
	multiline  bool
}

func (s *sums) merge(more sums) {
	s.checksum.Merge(more.checksum)
	s.patched += more.patched
	s.longestRow, s.multiline = max(s.longestRow, more.longestRow), s.multiline || more.multiline
}

func (p *page) addNode(stored *rangeread.Node) error {
	node, err := stored.Content.Node()
	if err != nil {
		return fmt.Errorf("decode the node %s: %w", stored.Entity, err)
	}
	digest := stored.Digest
	if i, marked := slices.BinarySearch(node.Labels, rangeread.OutOfRangeLabel); stored.Role == rangeread.OutOfRange && !marked {
		node.Labels = slices.Insert(node.Labels, i, rangeread.OutOfRangeLabel)
		content, err := node.Content()
		if err != nil {
			return fmt.Errorf("label the node %s: %w", stored.Entity, err)
		}
		digest = content.Digest()
	}
	p.checksum.AddNode(stored.ID, digest)

	p.lead = append(strconv.AppendInt(p.lead[:0], stored.ID, 10), ',')
	var oddLabels []string
	opening := byte('"')
	for _, label := range node.Labels {
		if plainLabel(label) {
			p.lead, opening = appendEscaped(append(p.lead, opening), label), listDelimiter
		} else {
			oddLabels = append(oddLabels, label)
		}
	}
	if len(oddLabels) < len(node.Labels) {
		p.lead = append(p.lead, '"')
	}
	p.encode(node.Properties)
	place := p.tables.place(p.signature, p.columns)
	if place.table == nil {
		p.encode(nil)
		place, p.rest = p.tables.place(nil, nil), append(p.rest, node.Properties...)
	}
	p.addRow(place)
	if len(oddLabels)+len(p.rest) == 0 {
		return nil
	}
	content, err := format.Node{Labels: oddLabels, Properties: p.rest}.Content()
	p.addPatch(content, `{"node":%d,`, stored.ID)
	return err
}

// addRelationship writes a row or a patch, never both: the importer does not say which id a relationship gets.
func (p *page) addRelationship(stored *rangeread.Relationship) error {
	relationship, err := stored.Content.Relationship()
	if err != nil {
		return fmt.Errorf("decode the relationship %s: %w", stored.Entity, err)
	}
	p.checksum.AddRelationship(stored.StartID, stored.EndID, stored.Content)
	if p.encode(relationship.Properties); len(p.rest) == 0 && plainLabel(relationship.Type) {
		if place := p.tables.place(p.signature, p.columns); place.table != nil {
			p.lead = append(strconv.AppendInt(p.lead[:0], stored.StartID, 10), ',')
			p.lead = appendQuoted(append(strconv.AppendInt(p.lead, stored.EndID, 10), ','), relationship.Type)
			p.addRow(place)
			return nil
		}
	}
	p.addPatch(stored.Content, `{"start":%d,"end":%d,`, stored.StartID, stored.EndID)
	return nil
}

// encode divides properties into cells, each after its comma, and the rest.
func (p *page) encode(properties format.Properties) {
	p.cells, p.signature, p.columns, p.cellEnds, p.rest = p.cells[:0], p.signature[:0], p.columns[:0], append(p.cellEnds[:0], 0), p.rest[:0]
	for _, property := range properties {
		cells, kind := appendCell(append(p.cells, ','), property.Value)
		if kind == "" || len(cells) > maxRowBytes || len(p.columns) == maxColumns || !plainKey(property.Key) {
			p.rest = append(p.rest, property)
			continue
		}
		p.cells, p.cellEnds, p.columns = cells, append(p.cellEnds, len(cells)), append(p.columns, column{property.Key, kind})
		p.signature = append(append(append(append(p.signature, property.Key...), 0), kind...), 0)
	}
}

func (p *page) addRow(place placement) {
	rows := p.rows[place.table]
	start := len(rows)
	if need := len(p.lead) + len(p.cells); cap(rows)-start < need { // append grows a large slice by only a quarter
		rows = slices.Grow(rows, start+need)
	}
	rows = append(rows, p.lead...)
	if place.order == nil {
		rows = append(rows, p.cells...)
	}
	for _, cell := range place.order {
		if cell < 0 {
			rows = append(rows, ',')
		} else {
			rows = append(rows, p.cells[p.cellEnds[cell]:p.cellEnds[cell+1]]...)
		}
	}
	p.rows[place.table] = append(rows, '\n')
	p.longestRow = max(p.longestRow, len(rows)-start)
	p.multiline = p.multiline || bytes.IndexByte(p.cells, '\n') >= 0 || bytes.IndexByte(p.cells, '\r') >= 0
}

func (p *page) addPatch(content format.Content, opening string, ids ...any) {
	p.patch = append(append(fmt.Appendf(p.patch, opening, ids...), content...), "}\n"...)
	p.patched++
}
