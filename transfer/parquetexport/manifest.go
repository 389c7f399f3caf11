package parquetexport

import "github.com/coldgraph/coldgraph/transfer/exportdir"

// A Manifest describes an export.
type Manifest struct {
	exportdir.Summary
	// Tables has the labels and then the types, each in byte order.
	Tables []Table `json:"tables"`
}

// A Table describes the folder of one label or one type. That of the nodes without a label names neither.
type Table struct {
	Folder string `json:"folder"`
	Label  string `json:"label,omitempty"`
	Type   string `json:"type,omitempty"`
	Rows   int64  `json:"rows"`
	// Columns has one element for each property that has a column, in byte order of the properties.
	Columns []Column `json:"columns"`
	// OtherProperties are those that share one column, because the table has too many.
	OtherProperties []string `json:"other_properties,omitempty"`
}

// A Column says where the values of a property are.
type Column struct {
	Property string `json:"property"`
	Name     string `json:"name"`
	Type     string `json:"type"` // as DuckDB names it
	// Mixed says that the column is text because the values have no other type in common.
	Mixed bool `json:"mixed,omitempty"`
	// StoredIn names the column with the stored spelling of the values that this one does not hold exactly, and
	// StoredValues counts those.
	StoredIn     string `json:"stored_in,omitempty"`
	StoredValues int64  `json:"stored_values,omitempty"`
}

// newManifest describes tables whose files have been written.
func newManifest(summary exportdir.Summary, tables []*table) *Manifest {
	manifest := &Manifest{Summary: summary}
	manifest.Format = Format
	for _, table := range tables {
		manifest.Tables = append(manifest.Tables, describeTable(table))
	}
	return manifest
}

func describeTable(t *table) Table {
	described := Table{Folder: t.folder, Rows: t.rows, Columns: []Column{}, OtherProperties: t.schema.otherKeys}
	if t.kind == nodeTables {
		described.Label = t.name
	} else {
		described.Type = t.name
	}
	for _, property := range t.schema.properties {
		column := Column{
			Property: property.key,
			Name:     property.typed.name,
			Type:     property.typed.String(),
			Mixed:    property.mixed,
			StoredIn: property.stored.name,
		}
		if column.StoredIn != "" {
			column.StoredValues = t.values[property.stored.firstLeaf]
		}
		described.Columns = append(described.Columns, column)
	}
	return described
}
