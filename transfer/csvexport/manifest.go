package csvexport

import (
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// A Manifest describes an export.
type Manifest struct {
	exportdir.Summary
	Indexes []format.IndexDefinition `json:"indexes"`
	// Patched counts the entities that the CSV files do not hold whole.
	Patched int64 `json:"patched"`
	// Checksum is that of the database once it is imported and patched.
	Checksum format.Checksum `json:"checksum"`

	// Each list of files is one argument of the importer.
	NodeFiles         [][]string `json:"node_files"`
	RelationshipFiles [][]string `json:"relationship_files"`
	// Multiline says that some field holds a line break.
	Multiline bool `json:"multiline"`
	// LongestRow is in bytes.
	LongestRow int `json:"longest_row"`
}
