package parquetexport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

func TestAllFilesOfAFolderHaveOneSchema(t *testing.T) {
	var source graph
	for range 1000 {
		source.add(t, row{"total": int64(2)}, "Order")
	}
	// Only the last file has a float, and the second property.
	source.add(t, row{"total": 0.5, "late": true}, "Order", "Gift")
	const smallParts = 10_000
	out := source.export(t, smallParts)

	out.requireRows(`SELECT sum(total) AS total, count(late) AS late, count(DISTINCT _id) AS ids,
		count(DISTINCT filename) > 3 AS several FROM read_parquet('nodes/Order/*.parquet')`,
		row{"total": 2000.5, "late": int64(1), "ids": int64(1001), "several": true})

	var onDisk []string
	check(t, fs.WalkDir(os.DirFS(out.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || name == exportdir.Staging) {
			onDisk = append(onDisk, name)
		}
		return err
	}))
	if !slices.Equal(onDisk, out.Files) {
		t.Errorf("the folder has %q, and the manifest %q", onDisk, out.Files)
	}
}

func TestNodesWithSeveralLabelsAreInEachTableOnce(t *testing.T) {
	var source graph
	// A and B have the same schema, and so the same files. C has another, and more sets of labels than can be shared.
	for set := range maxSharedSpools + 5 {
		for range minSharedRows {
			source.add(t, row{"x": int64(1)}, "A", "B", "C", fmt.Sprint("Set", set))
		}
	}
	shared := int64(len(source))
	source.add(t, row{"x": int64(7)}, "A", "B")
	source.add(t, row{"x": 0.5}, "C")
	out := source.export(t, defaultPartBytes)

	const query = `SELECT sum(x) AS x, count(DISTINCT _id) AS ids, count(DISTINCT filename) AS files
		FROM 'nodes/%s/*.parquet'`
	const files = int64(maxSharedSpools + 1)
	for _, label := range []string{"A", "B"} {
		out.requireRows(fmt.Sprintf(query, label), row{"x": shared + 7, "ids": shared + 1, "files": files})
	}
	out.requireRows(fmt.Sprintf(query, "C"), row{"x": float64(shared) + 0.5, "ids": shared + 1, "files": files})
	if c := out.table("C"); c.Rows != shared+1 || c.Columns[0].StoredValues != shared {
		t.Errorf("the manifest has %+v", c)
	}
}

// Each column has many pages here, which end in different rows.
func TestColumnsStayInStepThroughManyPages(t *testing.T) {
	const nodes = 40_000
	var source graph
	for id := range int64(nodes) {
		properties := row{"text": fmt.Sprint("number ", id), "list": slices.Repeat([]any{id}, int(id%4))}
		if id%3 == 0 {
			properties["even"] = id%2 == 0
		}
		source.add(t, properties, "A")
	}
	source.export(t, defaultPartBytes).requireRows(`SELECT count(*) AS matching FROM 'nodes/A/*.parquet'
		WHERE text = 'number ' || _id AND list = repeat([_id], _id % 4)
		AND even IS NOT DISTINCT FROM (CASE WHEN _id % 3 = 0 THEN _id % 2 = 0 END)`,
		row{"matching": int64(nodes)})
}

func TestTheRarestPropertiesOfAWideTableShareAColumn(t *testing.T) {
	common := row{}
	for i := range maxProperties {
		common[fmt.Sprint("m", i)] = int64(i)
	}
	var source graph
	source.add(t, common, "Wide")
	common["a"], common["m5x"], common["z"] = int64(1), []any{}, "last"
	source.add(t, common, "Wide")
	out := source.export(t, defaultPartBytes)

	if others := out.table("Wide").OtherProperties; !slices.Equal(others, []string{"a", "m5x", "z"}) {
		t.Errorf("the other properties are %q", others)
	}
	out.requireRows("SELECT m999, _other_properties AS others FROM 'nodes/Wide/*.parquet' ORDER BY _id",
		row{"m999": int64(999), "others": nil},
		row{"m999": int64(999), "others": `{"a":1,"m5x":[],"z":"last"}`})
}

func TestHundredsOfLabelsNeedFewOpenFiles(t *testing.T) {
	const labels = 600
	var source graph
	for i := range int64(2 * labels) {
		source.add(t, row{"x": i}, fmt.Sprint("L", i%labels))
	}
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	restore := func() { check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }
	defer restore()
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 32, Max: limit.Max}))
	out := source.export(t, defaultPartBytes)
	restore()

	out.requireRows("SELECT count(*) AS nodes, count(DISTINCT filename) AS files FROM 'nodes/*/*.parquet'",
		row{"nodes": int64(2 * labels), "files": int64(labels)})
}

func TestAnUnfinishedExportHasNothingToQuery(t *testing.T) {
	var source graph
	source.add(t, nil, "A")
	source.add(t, nil, "B")
	interrupted := errors.New("interrupted")
	for name, spoil := range map[string]func(*spooler, context.CancelCauseFunc) error{
		"interrupted": func(_ *spooler, cancel context.CancelCauseFunc) error {
			cancel(interrupted)
			return interrupted
		},
		"failed at the last table": func(spooled *spooler, _ context.CancelCauseFunc) error {
			scratch := spooled.folder.Path(spooled.spools[1].scratchFile(0))
			check(t, os.Truncate(scratch, recordHeadBytes))
			return io.ErrUnexpectedEOF
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			var want error
			_, err := exportdir.Fill(dir, func(folder *exportdir.Folder) (*Manifest, error) {
				spooled := source.spool(t, folder, defaultPartBytes)
				want = spoil(spooled, cancel)
				manifest, err := finish(ctx, spooled, exportdir.Summary{}, Options{Workers: 1})
				// This is what a kill would leave.
				if visible, _ := filepath.Glob(filepath.Join(dir, "nodes", "*")); len(visible) > 0 {
					t.Errorf("a query would find %q", visible)
				}
				return manifest, err
			})
			if left, _ := os.ReadDir(dir); !errors.Is(err, want) || len(left) > 0 {
				t.Errorf("got %v, and the folder holds %v", err, left)
			}
		})
	}
}
