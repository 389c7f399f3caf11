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

// neo4jAdminStub is of the version $VERSION, and prints the arguments of any other command.
const neo4jAdminStub = `#!/bin/sh
[ "$1" = --version ] && echo "$VERSION" || echo "$*"
`

func TestLoadScriptImportsInTheAlignedFormatUnlessTold(t *testing.T) {
	dir := t.TempDir()
	source := graph{nodes: make([]format.Node, 1)}
	files, manifest := source.write(t, dir)
	check(t, manifest.writeStandaloneFiles(files.folder))
	tools := t.TempDir()
	check(t, os.WriteFile(filepath.Join(tools, "neo4j-admin"), []byte(neo4jAdminStub), 0o700))

	for _, test := range []struct{ version, option, want string }{
		{"5.26.30", "--verbose", "database import full neo4j --format=aligned --verbose --id-type"},
		{"2026.08.1", "--format=block", "database import full neo4j --format=block --id-type"},
		{"neo4j-admin 4.4.44", "--force", "import --database=neo4j --force --id-type"},
	} {
		load := exec.CommandContext(t.Context(), "sh", filepath.Join(dir, LoadScript), "import", test.option)
		load.Env = append(os.Environ(), "VERSION="+test.version, "PATH="+tools+":"+os.Getenv("PATH"))
		output, err := load.CombinedOutput()
		if err != nil || !strings.HasPrefix(string(output), test.want) {
			t.Errorf("%s %s: %v: %s", test.version, test.option, err, output)
		}
	}
}
