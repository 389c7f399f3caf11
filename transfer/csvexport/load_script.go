package csvexport

import (
	"bytes"
	_ "embed" // for the template of load.sh
	"fmt"
	"strings"
	"text/template"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// LoadScript is the file that loads a standalone export.
const LoadScript = "load.sh"

// The files that LoadScript passes to cypher-shell.
const (
	patchScriptFile = "patch.cypher"
	indexScriptFile = "indexes.cypher"
)

//go:embed load.sh.tmpl
var loadScriptText string

var loadScriptTemplate = template.Must(template.New(LoadScript).Parse(loadScriptText))

// loadScriptValues fill the template. They need no shell quoting, because none holds text from the data: the importer's
// options name only files that this package named.
type loadScriptValues struct {
	Command4 string // the arguments of neo4j-admin 4.4
	Command  string // those of later versions
	Options  []string
	Patched  bool

	// SizeQuery must find these numbers in the database before the patch is applied.
	SizeQuery     string
	Nodes         int64
	Relationships int64
}

// writeStandaloneFiles adds the files that load the export with Neo4j's own tools. The manifest comes last, and so
// marks a complete export.
func (m *Manifest) writeStandaloneFiles(into *exportdir.Folder) error {
	patchedRelationships, err := m.writePatchScript(into)
	if err != nil {
		return err
	}
	if err := into.Append(indexScriptFile, neo4jdb.IndexScript(m.Indexes), nil); err != nil {
		return err
	}
	if err := m.writeLoadScript(into, m.Checksum.Relationships-patchedRelationships); err != nil {
		return err
	}
	return exportdir.WriteManifest(into, m)
}

// writePatchScript translates the patch into Cypher, and returns how many relationships it creates. It adds a warning
// to the manifest if the translation is not exact.
func (m *Manifest) writePatchScript(into *exportdir.Folder) (relationships int64, err error) {
	var inexactByteArrays int64
	err = m.readPatch(into.Path("."), func(batch patchBatch) error {
		script, inexact := neo4jdb.PatchScript(batch.nodes, batch.relationships)
		inexactByteArrays += inexact
		relationships += int64(len(batch.relationships))
		return into.Append(patchScriptFile, "", []byte(script))
	})
	if err != nil {
		return 0, err
	}
	if inexactByteArrays > 0 {
		warning := fmt.Sprintf("%s loads some byte arrays (%d) as lists of the same integers, "+
			"because neither CSV nor Cypher can write them; a snapshot keeps their type", LoadScript, inexactByteArrays)
		m.Warnings = append(m.Warnings, warning)
	}
	return relationships, nil
}

func (m *Manifest) writeLoadScript(into *exportdir.Folder, relationshipsInCSV int64) error {
	const database = `"$database"` // a variable of the script
	var script bytes.Buffer
	err := loadScriptTemplate.Execute(&script, loadScriptValues{
		Command4:      strings.Join(importCommand(database, 4), " "),
		Command:       strings.Join(importCommand(database, 5), " "),
		Options:       m.importOptions("."),
		Patched:       m.Patched > 0,
		SizeQuery:     neo4jdb.SizeQuery,
		Nodes:         m.Checksum.Nodes,
		Relationships: relationshipsInCSV,
	})
	if err != nil {
		return err
	}
	return into.Append(LoadScript, "", script.Bytes())
}
