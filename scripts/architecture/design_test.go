package architecture

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	invariantRow = regexp.MustCompile(`(?m)^\| (\d+) \|[^|]+\|([^|]+)\|([^|]+)\|$`)
	codeSpan     = regexp.MustCompile("`([^`]+)`")
	declaration  = regexp.MustCompile(`(?m)^func (?:\(\w+ \*?(\w+)\) )?(\w+)`)
)

func TestEachInvariantNamesAFunctionAndATestThatExist(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "design.md"))
	if err != nil {
		t.Fatal(err)
	}
	rows := invariantRow.FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("the page lists no invariant")
	}
	declared := declaredFunctions(t)
	for _, row := range rows {
		number := row[1]
		for _, cell := range row[2:] {
			names := codeSpan.FindAllStringSubmatch(cell, -1)
			if len(names) == 0 {
				t.Errorf("invariant %s lacks its function or its test", number)
			}
			for _, name := range names {
				if !declared[name[1]] {
					t.Errorf("invariant %s names %s, which does not exist", number, name[1])
				}
			}
		}
	}
}

// declaredFunctions names each as the page does: "purge.settle", "runs.Lease.Check" or "job.TestGuards".
func declaredFunctions(t *testing.T) map[string]bool {
	t.Helper()
	declared := map[string]bool{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := os.ReadFile(path)
		packageName := filepath.Base(filepath.Dir(path))
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			receiver, function := match[1], match[2]
			if receiver != "" {
				function = receiver + "." + function
			}
			declared[packageName+"."+function] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return declared
}
