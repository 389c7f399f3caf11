package parquetexport

import (
	"fmt"
	"path"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// A tableKind is what differs between the tables of nodes and those of relationships.
type tableKind struct {
	folder string
	// ownColumns come before those of the properties.
	ownColumns []column
	// decode returns a record's value for each of the ownColumns, and its properties.
	decode func(record) ([]any, format.Properties, error)
}

var (
	nodeTables = &tableKind{
		folder: "nodes",
		ownColumns: []column{
			{name: "_id", columnType: columnType{scalar: integerScalar}},
			{name: "_labels", columnType: columnType{scalar: textScalar, isList: true}},
		},
		decode: decodeNode,
	}
	relationshipTables = &tableKind{
		folder: "relationships",
		ownColumns: []column{
			{name: "_start_id", columnType: columnType{scalar: integerScalar}},
			{name: "_end_id", columnType: columnType{scalar: integerScalar}},
			{name: "_type", columnType: columnType{scalar: textScalar}},
		},
		decode: decodeRelationship,
	}
	tableKinds = []*tableKind{nodeTables, relationshipTables}
)

func decodeNode(spooled record) ([]any, format.Properties, error) {
	node, err := spooled.content.Node()
	labels := make([]any, len(node.Labels))
	for i, label := range node.Labels {
		labels[i] = label
	}
	return []any{spooled.id, labels}, node.Properties, err
}

func decodeRelationship(spooled record) ([]any, format.Properties, error) {
	relationship, err := spooled.content.Relationship()
	return []any{spooled.id, spooled.endID, relationship.Type}, relationship.Properties, err
}

// A table has the nodes of one label, or the relationships of one type. It is safe for concurrent use.
type table struct {
	kind *tableKind

	mutex  sync.Mutex
	rows   int64
	usages usages
	files  int
	values []int64 // for each leaf, those in the files that are not null

	// These are set between the two passes.
	name   string // the label or type; empty for the nodes without a label
	folder string
	schema *schema
}

// observe notes a batch of its rows, in the first pass.
func (t *table) observe(added *batch) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.rows += added.rows
	t.usages.merge(added.usages)
}

// settle fixes the folder and the schema, once all rows have been observed.
func (t *table) settle(name, folderName string) {
	t.name = name
	t.folder = path.Join(t.kind.folder, folderName)
	t.schema = newSchema(t.kind.ownColumns, t.usages)
	t.values = make([]int64, t.schema.leaves)
}

// addFile writes its next file, under exportdir.Staging.
func (t *table) addFile(folder *exportdir.Folder, part encodedPart) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for leaf, count := range part.values {
		t.values[leaf] += count
	}
	t.files++
	name := fmt.Sprintf("part-%04d.parquet", t.files)
	return folder.Append(path.Join(exportdir.Staging, t.folder, name), "", part.file)
}
