package csvexport

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
)

// cypherShellStub prints its arguments when it is given a file, and answers any query with $SIZE.
const cypherShellStub = `#!/bin/sh
case "$*" in
*--file*) echo "$*" ;;
*) printf 'size\n"%s"\n' "$SIZE" ;;
esac
`

func TestLoadScriptPatchesOnlyTheImportedDatabase(t *testing.T) {
	inCSV := format.Relationship{Type: "R"}
	inPatch := format.Relationship{Type: "R", Properties: format.Properties{{Key: "k", Value: []any{}}}}
	source := graph{nodes: make([]format.Node, 2)}
	source.connect(0, 1, inCSV)
	source.connect(0, 1, inPatch)
	dir := t.TempDir()
	files, manifest := source.write(t, dir)
	check(t, manifest.writeStandaloneFiles(files.folder))

	tools := t.TempDir()
	check(t, os.WriteFile(filepath.Join(tools, "cypher-shell"), []byte(cypherShellStub), 0o700))

	for _, test := range []struct {
		size      string
		wantPatch bool
	}{
		{"2 nodes, 1 relationships", true},
		{"2 nodes, 2 relationships", false},
		{"12 nodes, 1 relationships", false},
	} {
		finish := exec.CommandContext(t.Context(), "sh", filepath.Join(dir, LoadScript), "finish")
		finish.Env = append(os.Environ(), "SIZE="+test.size, "PATH="+tools+":"+os.Getenv("PATH"))
		output, err := finish.CombinedOutput()
		succeeded := err == nil
		patched := strings.Contains(string(output), "patch.cypher")
		if succeeded != test.wantPatch || patched != test.wantPatch {
			t.Errorf("%s: %v: %s", test.size, err, output)
		}
	}
}
