package csvexport

import (
	"bytes"
	"strconv"

	"github.com/coldgraph/coldgraph/archival/format"
)

// maxRowBytes keeps the importer's read buffers, of which it has one for each thread, within a small heap.
const maxRowBytes = 7 << 20

// A row is the CSV text of one entity. Its buffers are reused for the next entity, to spare allocations.
type row struct {
	// fixedFields are the id and labels of a node, or the start, end and type of a relationship.
	fixedFields []byte
	// cells are the properties' values, each after its comma. Cell i is cells[cellOffsets[i]:cellOffsets[i+1]].
	cells       []byte
	cellOffsets []int
	columns     []column // one for each cell
	// signature is the columns as one text, to serve as a map key.
	signature []byte
	// leftover are the properties that CSV cannot carry.
	leftover format.Properties
}

// setNodeFields sets the fixed fields of a node, and returns the labels that CSV cannot carry.
func (r *row) setNodeFields(id int64, labels []string) (leftoverLabels []string) {
	fields := strconv.AppendInt(r.fixedFields[:0], id, 10)
	fields = append(fields, ',')
	quoteIsOpen := false
	for _, label := range labels {
		if !isImportableName(label) {
			leftoverLabels = append(leftoverLabels, label)
			continue
		}
		if quoteIsOpen {
			fields = append(fields, listDelimiter)
		} else {
			fields = append(fields, '"')
			quoteIsOpen = true
		}
		fields = appendEscaped(fields, label)
	}
	if quoteIsOpen {
		fields = append(fields, '"')
	}
	r.fixedFields = fields
	return leftoverLabels
}

func (r *row) setRelationshipFields(startID, endID int64, relationshipType string) {
	fields := strconv.AppendInt(r.fixedFields[:0], startID, 10)
	fields = append(fields, ',')
	fields = strconv.AppendInt(fields, endID, 10)
	fields = append(fields, ',')
	r.fixedFields = appendQuoted(fields, relationshipType)
}

// setProperties makes a cell of each property that CSV can carry, and puts the others in leftover.
func (r *row) setProperties(properties format.Properties) {
	r.cells = r.cells[:0]
	r.cellOffsets = append(r.cellOffsets[:0], 0)
	r.columns = r.columns[:0]
	r.signature = r.signature[:0]
	r.leftover = r.leftover[:0]

	for _, property := range properties {
		cells, columnType := appendCell(append(r.cells, ','), property.Value)
		fits := len(cells) <= maxRowBytes && len(r.columns) < maxColumns
		if columnType == notImportable || !fits || !isImportableKey(property.Key) {
			r.leftover = append(r.leftover, property)
			continue
		}
		r.cells = cells
		r.cellOffsets = append(r.cellOffsets, len(cells))
		r.columns = append(r.columns, column{key: property.Key, valueType: columnType})
		r.signature = append(r.signature, property.Key...)
		r.signature = append(r.signature, 0)
		r.signature = append(r.signature, columnType...)
		r.signature = append(r.signature, 0)
	}
}

// appendTo appends the row without a line end. With a nil cellOrder, the cells keep their own order.
func (r *row) appendTo(text []byte, cellOrder []int16) []byte {
	text = append(text, r.fixedFields...)
	if cellOrder == nil {
		return append(text, r.cells...)
	}
	for _, cell := range cellOrder {
		if cell == noCell {
			text = append(text, ',')
		} else {
			text = append(text, r.cells[r.cellOffsets[cell]:r.cellOffsets[cell+1]]...)
		}
	}
	return text
}

// size returns the row's bytes, without those of the empty cells that a shared table adds.
func (r *row) size() int { return len(r.fixedFields) + len(r.cells) }

func (r *row) hasLineBreak() bool {
	return bytes.IndexByte(r.cells, '\n') >= 0 || bytes.IndexByte(r.cells, '\r') >= 0
}
