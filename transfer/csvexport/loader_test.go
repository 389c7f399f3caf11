package csvexport

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
)

func TestLoadScriptPatchesOnlyTheImportedDatabase(t *testing.T) {
	dir, tools := t.TempDir(), t.TempDir()
	patched := format.Relationship{Type: "R", Properties: format.Properties{{Key: "k", Value: []any{}}}}
	w, manifest := graph{nodes: make([]format.Node, 2), links: []link{{0, 1, format.Relationship{Type: "R"}}, {0, 1, patched}}}.write(t, dir)
	must(0, manifest.writeLoader(w.folder))
	shell := "#!/bin/sh\ncase \"$*\" in *--file*) echo \"$*\" ;; *) printf 'size\\n\"%s\"\\n' \"$SIZE\" ;; esac\n"
	must(0, os.WriteFile(filepath.Join(tools, "cypher-shell"), []byte(shell), 0o700))
	for size, accepted := range map[string]bool{"2 nodes, 1 relationships": true, "2 nodes, 2 relationships": false, "12 nodes, 1 relationships": false} {
		finish := exec.CommandContext(t.Context(), "sh", filepath.Join(dir, LoadScript), "finish")
		finish.Env = append(os.Environ(), "SIZE="+size, "PATH="+tools+":"+os.Getenv("PATH"))
		if out, err := finish.CombinedOutput(); (err == nil) != accepted || strings.Contains(string(out), "patch.cypher") != accepted {
			t.Errorf("%s: %v: %s", size, err, out)
		}
	}
}
