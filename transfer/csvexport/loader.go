package csvexport

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// LoadScript is the file that loads a standalone export.
const LoadScript = "load.sh"

const manifestFile = "manifest.json"

//go:embed load.sh.tmpl
var loadScriptText string

// The script holds no text from the data: the importer's options name only files that this package named.
var loadScript = template.Must(template.New(LoadScript).Parse(loadScriptText))

// writeLoader adds what loads the export with Neo4j's own tools. The manifest comes last, and so marks a whole export.
func (m *Manifest) writeLoader(into *folder) error {
	var byteArrays int64
	imported := m.Checksum.Relationships
	err := m.readPatch(into.dir, func(batch patchBatch) error {
		script, inexact := neo4jdb.PatchScript(batch.additions, batch.connections)
		byteArrays, imported = byteArrays+inexact, imported-int64(len(batch.connections))
		return into.add("patch.cypher", "", []byte(script))
	})
	if err != nil {
		return err
	}
	if byteArrays > 0 {
		m.Warnings = append(m.Warnings, fmt.Sprintf("%s loads some byte arrays (%d) as lists of the same integers, because neither CSV nor Cypher can write them; a snapshot keeps their type", LoadScript, byteArrays))
	}
	if err := into.add("indexes.cypher", neo4jdb.IndexScript(m.Indexes), nil); err != nil {
		return err
	}
	var script bytes.Buffer
	err = loadScript.Execute(&script, map[string]any{
		"Command4": strings.Join(importCommand(`"$database"`, 4), " "), "Command": strings.Join(importCommand(`"$database"`, 5), " "),
		"Options": m.importOptions("."), "Patched": m.Patched > 0,
		"SizeQuery": neo4jdb.SizeQuery, "Nodes": m.Checksum.Nodes, "Relationships": imported,
	})
	if err == nil {
		err = into.add(LoadScript, "", script.Bytes())
	}
	if err != nil {
		return err
	}
	m.Files, _ = into.list()
	m.Files = slices.Sorted(slices.Values(append(m.Files, manifestFile)))
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return into.add(manifestFile, "", append(text, '\n'))
}
