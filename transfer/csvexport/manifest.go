package csvexport

import (
	"encoding/json"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

const manifestFile = "manifest.json"

// A Manifest describes an export.
type Manifest struct {
	rangeread.Query
	rangeread.Counts
	// Files names all that is in the folder, and Bytes is their size.
	Files    []string                 `json:"files"`
	Bytes    int64                    `json:"bytes,omitzero"`
	Indexes  []format.IndexDefinition `json:"indexes"`
	Warnings []string                 `json:"warnings"`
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

// writeJSON adds manifest.json, which lists itself among the files.
func (m *Manifest) writeJSON(into *folder) error {
	m.Files = append(into.fileNames(), manifestFile)
	slices.Sort(m.Files)
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return into.append(manifestFile, "", append(text, '\n'))
}
