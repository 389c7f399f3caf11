package csvexport

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/format"
)

// diffWithExport compares a graph with what the CSV files and the patch in dir describe. It needs no Neo4j, and so
// leaves temporal values, durations and points to the tests that run the real importer.
func diffWithExport(t *testing.T, source graph, dir string, manifest *Manifest) string {
	t.Helper()
	exported := graph{nodes: make([]format.Node, manifest.Checksum.Nodes)}
	for _, row := range readRows(dir, manifest.NodeFiles, 2) {
		labels := strings.FieldsFunc(unquote(row.fixed[1]), func(r rune) bool { return r == '\x1f' })
		exported.nodes[parseLong(row.fixed[0])] = format.Node{Labels: labels, Properties: row.properties}
	}
	for _, row := range readRows(dir, manifest.RelationshipFiles, 3) {
		relationship := format.Relationship{Type: unquote(row.fixed[2]), Properties: row.properties}
		exported.connect(parseLong(row.fixed[0]), parseLong(row.fixed[1]), relationship)
	}
	check(t, manifest.readPatch(dir, func(batch patchBatch) error {
		exported.applyPatch(batch)
		return nil
	}))
	return cmp.Diff(source.describe(), exported.describe())
}

func (g *graph) applyPatch(batch patchBatch) {
	for _, addition := range batch.nodes {
		node := &g.nodes[addition.ID]
		node.Labels = append(node.Labels, addition.Labels...)
		node.Properties = append(node.Properties, addition.Properties...)
	}
	for _, connection := range batch.relationships {
		g.connect(connection.Start, connection.End, connection.Relationship)
	}
}

type parsedRow struct {
	fixed      []string // the fields before the properties
	properties format.Properties
}

func readRows(dir string, fileGroups [][]string, fixedCount int) []parsedRow {
	var rows []parsedRow
	for _, files := range fileGroups {
		var text []byte
		for _, file := range files {
			text = append(text, must(os.ReadFile(filepath.Join(dir, file)))...)
		}
		records := parseCSV(string(text))
		header := records[0]
		for _, record := range records[1:] {
			properties := parseProperties(header[fixedCount:], record[fixedCount:])
			rows = append(rows, parsedRow{fixed: record[:fixedCount], properties: properties})
		}
	}
	return rows
}

// fieldPattern matches a field, quoted or not, and the comma or line end after it.
var fieldPattern = regexp.MustCompile(`^("(?:[^"]|"")*"|[^",\r\n]*)([,\n])`)

// parseCSV keeps the quotes of fields. encoding/csv drops them, and with them the difference between "" and no value.
func parseCSV(text string) [][]string {
	var records [][]string
	var record []string
	for text != "" {
		match := fieldPattern.FindStringSubmatch(text)
		record = append(record, match[1])
		if match[2] == "\n" {
			records = append(records, record)
			record = nil
		}
		text = text[len(match[0]):]
	}
	return records
}

func unquote(field string) string {
	if !strings.HasPrefix(field, `"`) {
		return field
	}
	return strings.ReplaceAll(field[1:len(field)-1], `""`, `"`)
}

func parseProperties(header, fields []string) format.Properties {
	var properties format.Properties
	for i, field := range fields {
		heading := unquote(header[i])
		if field == "" {
			continue
		}
		colon := strings.LastIndexByte(heading, ':')
		value := parseValue(unquote(field), heading[colon+1:])
		properties = append(properties, format.Property{Key: heading[:colon], Value: value})
	}
	return properties
}

// notCompared stands for a value of a type that parseValue cannot read.
const notCompared = false

// parseValue reads strings, numbers and booleans as the importer does, which includes dropping an empty list.
func parseValue(text, columnType string) any {
	elementType, isList := strings.CutSuffix(columnType, "[]")
	switch {
	case isList && text == "":
		return nil
	case columnType == "byte[]":
		var array []byte
		for number := range strings.SplitSeq(text, "\x1f") {
			array = append(array, byte(must(strconv.ParseInt(number, 10, 8))))
		}
		return array
	case isList:
		var list []any
		for element := range strings.SplitSeq(text, "\x1f") {
			list = append(list, parseValue(element, elementType))
		}
		return list
	case columnType == "string":
		return text
	case columnType == "long":
		return parseLong(text)
	case columnType == "double":
		return must(strconv.ParseFloat(text, 64))
	case columnType == "boolean":
		return text == "true"
	}
	return notCompared
}

func parseLong(text string) int64 { return must(strconv.ParseInt(text, 10, 64)) }

// describe returns a line for each entity, sorted.
func (g *graph) describe() []string {
	var lines []string
	for id, node := range g.nodes {
		labels := slices.Sorted(slices.Values(node.Labels))
		lines = append(lines, fmt.Sprintf("%d %q %s", id, labels, describeProperties(node.Properties)))
	}
	for _, r := range g.relationships {
		lines = append(lines, fmt.Sprintf("%d %d %q %s", r.start, r.end, r.Type, describeProperties(r.Properties)))
	}
	slices.Sort(lines)
	return lines
}

func describeProperties(properties format.Properties) []byte {
	properties = slices.Clone(properties)
	for i := range properties {
		properties[i].Value = maskUnparsed(properties[i].Value)
	}
	properties.Sort()
	return must(properties.AppendJSON(nil))
}

// maskUnparsed puts notCompared for each value that parseValue cannot read.
func maskUnparsed(value any) any {
	switch value := value.(type) {
	case format.Temporal, format.Duration, format.Point:
		return notCompared
	case []any:
		masked := []any{}
		for _, element := range value {
			masked = append(masked, maskUnparsed(element))
		}
		return masked
	}
	return value
}
