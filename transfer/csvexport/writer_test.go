package csvexport

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

var field = regexp.MustCompile(`^("(?:[^"]|"")*"|[^",\r\n]*)([,\n])`)

// records keeps the quotes of fields, which encoding/csv would drop, and with them the difference of "" from nothing.
func records(text string) (all [][]string) {
	var record []string
	for text != "" {
		match := field.FindStringSubmatch(text)
		record, text = append(record, match[1]), text[len(match[0]):]
		if match[2] == "\n" {
			all, record = append(all, record), nil
		}
	}
	return all
}

func unquote(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
}

// readValue reads strings and numbers as the importer does, traps included. The real importer judges the other types.
func readValue(text, kind string) any {
	element, isList := strings.CutSuffix(kind, "[]")
	switch {
	case isList && text == "":
		return nil
	case kind == "byte[]":
		var bytes []byte
		for number := range strings.SplitSeq(text, "\x1f") {
			bytes = append(bytes, byte(must(strconv.ParseInt(number, 10, 8))))
		}
		return bytes
	case isList:
		var list []any
		for part := range strings.SplitSeq(text, "\x1f") {
			list = append(list, readValue(part, element))
		}
		return list
	case kind == "string":
		return text
	case kind == "long":
		return must(strconv.ParseInt(text, 10, 64))
	case kind == "double":
		return must(strconv.ParseFloat(text, 64))
	}
	return kind == "boolean" && text == "true"
}

// readBack builds the graph that the files describe.
func readBack(dir string, m *Manifest) (g graph) {
	g.nodes = make([]format.Node, m.Checksum.Nodes)
	each := func(groups [][]string, lead int, visit func([]string, format.Properties)) {
		for _, group := range groups {
			var text string
			for _, file := range group {
				text += string(must(os.ReadFile(filepath.Join(dir, file))))
			}
			rows := records(text)
			for _, row := range rows[1:] {
				var properties format.Properties
				for i := lead; i < len(row); i++ {
					heading := unquote(rows[0][i])
					colon := strings.LastIndexByte(heading, ':')
					if row[i] != "" {
						properties = append(properties, format.Property{Key: heading[:colon], Value: readValue(unquote(row[i]), heading[colon+1:])})
					}
				}
				visit(row, properties)
			}
		}
	}
	id := func(text string) int64 { return must(strconv.ParseInt(text, 10, 64)) }
	each(m.NodeFiles, 2, func(row []string, properties format.Properties) {
		g.nodes[id(row[0])] = format.Node{Labels: strings.FieldsFunc(unquote(row[1]), func(r rune) bool { return r == '\x1f' }), Properties: properties}
	})
	each(m.RelationshipFiles, 3, func(row []string, properties format.Properties) {
		g.links = append(g.links, link{id(row[0]), id(row[1]), format.Relationship{Type: unquote(row[2]), Properties: properties}})
	})
	must(0, m.readPatch(dir, func(batch patchBatch) error {
		for _, a := range batch.additions {
			node := &g.nodes[a.ID]
			node.Labels, node.Properties = append(node.Labels, a.Labels...), append(node.Properties, a.Properties...)
		}
		for _, c := range batch.connections {
			g.links = append(g.links, link{c.Start, c.End, c.Relationship})
		}
		return nil
	}))
	return g
}

// lines describes a graph, with false for each value that readValue leaves to the real importer.
func (g graph) lines() (lines []string) {
	var blunt func(any) any
	blunt = func(value any) any {
		switch v := value.(type) {
		case format.Temporal, format.Duration, format.Point:
			return false
		case []any:
			list := []any{}
			for _, element := range v {
				list = append(list, blunt(element))
			}
			return list
		}
		return value
	}
	describe := func(properties format.Properties) []byte {
		properties = slices.Clone(properties)
		for i := range properties {
			properties[i].Value = blunt(properties[i].Value)
		}
		properties.Sort()
		return must(properties.AppendJSON(nil))
	}
	for id, node := range g.nodes {
		lines = append(lines, fmt.Sprintf("%d %q %s", id, slices.Sorted(slices.Values(node.Labels)), describe(node.Properties)))
	}
	for _, l := range g.links {
		lines = append(lines, fmt.Sprintf("%d %d %q %s", l.start, l.end, l.Type, describe(l.Properties)))
	}
	slices.Sort(lines)
	return lines
}

func TestFilesAndPatchHoldTheGraph(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(0, seed.Value.Set("1"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		g, dir := graphs(1, 20).Draw(rt, "graph"), t.TempDir()
		_, manifest := g.write(t, dir)
		if diff := cmp.Diff(g.lines(), readBack(dir, manifest).lines()); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestThousandsOfSignaturesMakeAShortCommand(t *testing.T) {
	var g graph
	for i := range 3000 {
		// Twelve keys of two types each, so that no two nodes of the last thousand can share a table.
		var properties format.Properties
		for bit := range 12 {
			if set := i>>bit&1 == 1; set || i >= 2000 {
				properties = append(properties, format.Property{Key: fmt.Sprintf("k%02d", bit), Value: map[bool]any{true: "text", false: int64(i)}[set]})
			}
		}
		g.nodes = append(g.nodes, format.Node{Labels: []string{"N"}, Properties: properties})
		g.links = append(g.links, link{int64(i), 0, format.Relationship{Type: "R", Properties: properties}})
	}
	dir := t.TempDir()
	_, manifest := g.write(t, dir)
	if diff := cmp.Diff(g.lines(), readBack(dir, manifest).lines()); diff != "" {
		t.Error(diff)
	}
	if command := strings.Join(manifest.ImportArguments("/import", 5), " "); len(command) > 64<<10 || manifest.Patched > 2*1000 {
		t.Errorf("the command has %d bytes, and the patch %d entities", len(command), manifest.Patched)
	}
}

func TestSlowImportOptionsOnlyWhenNeeded(t *testing.T) {
	for value, want := range map[string]string{"plain": "", "a\nb": "--multiline", "a\rb": "--multiline", strings.Repeat("x", 5<<20): "--read-buffer"} {
		_, manifest := graph{nodes: []format.Node{{Properties: format.Properties{{Key: "k", Value: value}}}}}.write(t, t.TempDir())
		command := strings.Join(manifest.ImportArguments("/import", 5), " ")
		if got := strings.Join(regexp.MustCompile("--multiline|--read-buffer").FindAllString(command, -1), ""); got != want || manifest.NeedsWrites() {
			t.Errorf("%.10q: %s, with %d patched", value, command, manifest.Patched)
		}
	}
}

func TestFullDiskIsNamed(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	dir := t.TempDir()
	g := graph{nodes: []format.Node{{}}}
	w, manifest := g.write(t, dir)
	file := filepath.Join(dir, manifest.NodeFiles[0][0])
	must(0, errors.Join(os.Remove(file), os.Symlink("/dev/full", file)))
	nodes, _ := g.entities()
	err := explainFullDisk(w.Nodes(t.Context(), nodes), dir)
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "is full") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWriter(b *testing.B) {
	var g graph
	for i := range int64(2500) {
		g.nodes = append(g.nodes, format.Node{Labels: []string{"DATA", "GIT"}, Properties: format.Properties{
			{Key: "author", Value: fmt.Sprint("user", i%50)}, {Key: "files", Value: []any{"main.go", "go.mod"}}, {Key: "inSightsTime", Value: 1.6e9 + float64(i)},
			{Key: "lines", Value: i}, {Key: "message", Value: `Mend the "login" page, and its tests`}, {Key: "uuid", Value: fmt.Sprintf("%036d", i)},
		}})
		g.links = append(g.links, link{i, i / 2, format.Relationship{Type: "FROM_GIT_TO_JIRA", Properties: format.Properties{{Key: "weight", Value: i}}}})
	}
	nodes, links := g.entities()
	var sink rangeread.Sink = newWriter(b.TempDir())
	b.ReportAllocs()
	for b.Loop() {
		must(0, errors.Join(sink.Nodes(b.Context(), nodes), sink.Relationships(b.Context(), links)))
	}
	b.ReportMetric(float64(b.N*(len(nodes)+len(links)))/b.Elapsed().Seconds(), "entities/s")
}
