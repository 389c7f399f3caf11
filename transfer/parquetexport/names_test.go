package parquetexport

import (
	"fmt"
	"path"
	"strings"
	"testing"
)

func TestEveryPropertyHasAColumnOfItsOwn(t *testing.T) {
	kept := []string{"plain", "a.b", "a,b", `quo"te`, " padded ", "日本語", "*", "filename", "list", "x", "_type"}
	changed := []string{
		"", "Name", "name", "_id", "_LABELS", OtherColumn, "x__stored", "X__STORED", "line\nbreak", "nul\x00",
	}
	kept = append(kept, columnNames([]string{"Name", "name"}, nil)["name"]) // This takes what `name` would become.
	properties := row{}
	for _, key := range append(kept, changed...) {
		properties[key] = "of " + key
	}
	var source graph
	source.add(t, properties, "A")
	source.add(t, row{"x": int64(1)}, "A")
	out := source.export(t, defaultPartBytes)

	want := row{"_id": int64(0), "_labels": []any{"A"}, "x__stored": nil}
	names := map[string]string{}
	for _, column := range out.table("A").Columns {
		names[column.Property] = column.Name
		want[column.Name] = properties[column.Property]
	}
	out.requireRows("SELECT * FROM 'nodes/A/*.parquet' WHERE _id = 0", want)
	for _, key := range kept {
		if names[key] != key {
			t.Errorf("%q became %q", key, names[key])
		}
	}
	for _, key := range changed {
		if names[key] == key || names[key] == "" {
			t.Errorf("%q became %q", key, names[key])
		}
	}
}

func TestEveryLabelHasAFolderOfItsOwn(t *testing.T) {
	kept := []string{"Order", "Größe", "日本語", "_OutOfRange"}
	changed := []string{
		"Git", "GIT", "..", ".", "a/b", `a\b`, "a b", "*", "[a]", "k=v", "it's", "NUL", noLabelFolder,
		strings.Repeat("長", 300), strings.Repeat("長", 301),
	}
	var source graph
	source.add(t, nil)
	for _, label := range append(kept, changed...) {
		source.add(t, nil, label)
	}
	out := source.export(t, defaultPartBytes)

	queries := []string{"SELECT * FROM 'nodes/_NoLabel/*.parquet'"}
	want := []row{{"_id": int64(0), "_labels": []any{}}}
	seen := map[string]bool{}
	for i, label := range append(kept, changed...) {
		folder := out.table(label).Folder
		isKept := folder == "nodes/"+label
		if isKept != (i < len(kept)) || path.Dir(folder) != "nodes" || seen[strings.ToLower(folder)] {
			t.Errorf("%q is in %q", label, folder)
		}
		seen[strings.ToLower(folder)] = true
		queries = append(queries, fmt.Sprintf("SELECT * FROM '%s/*.parquet'", folder))
		want = append(want, row{"_id": int64(i + 1), "_labels": []any{label}})
	}
	out.requireRows(strings.Join(queries, " UNION ALL ")+" ORDER BY _id", want...)
}
