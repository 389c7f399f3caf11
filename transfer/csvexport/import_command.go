package csvexport

import (
	"fmt"
	"strconv"
	"strings"
)

// The importer's read buffer must hold the longest row.
const (
	defaultReadBuffer = 4 << 20
	readBufferMargin  = 1 << 20
)

// ImportArguments returns the arguments with which `neo4j-admin` of that major version imports the files in dir as the
// database neo4j. More options may be appended.
func (m *Manifest) ImportArguments(dir string, major int) []string {
	return append(importCommand("neo4j", major), m.importOptions(dir)...)
}

// importCommand returns the arguments that come before the options. The database's name is among them, because after
// --nodes it would be taken for one more file.
func importCommand(database string, major int) []string {
	if major == 4 {
		return []string{"import", "--database=" + database}
	}
	return []string{"database", "import", "full", database}
}

func (m *Manifest) importOptions(dir string) []string {
	options := []string{
		"--id-type=ACTUAL",
		fmt.Sprintf("--array-delimiter=U+%04X", listDelimiter),
		"--input-encoding=UTF-8",
		"--bad-tolerance=0",
		"--report-file=/dev/null",
	}
	if m.Multiline {
		// This makes the importer parse on one thread, so it is set only when needed.
		options = append(options, "--multiline-fields=true")
	}
	if readBuffer := m.LongestRow + readBufferMargin; readBuffer > defaultReadBuffer {
		options = append(options, "--read-buffer-size="+strconv.Itoa(readBuffer))
	}
	for _, files := range m.NodeFiles {
		options = append(options, "--nodes="+joinPaths(dir, files))
	}
	for _, files := range m.RelationshipFiles {
		options = append(options, "--relationships="+joinPaths(dir, files))
	}
	return options
}

// joinPaths keeps a dir of ".", which path.Join would drop. From Neo4j 2026 on, the importer refuses a bare file name.
func joinPaths(dir string, files []string) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = dir + "/" + file
	}
	return strings.Join(paths, ",")
}
