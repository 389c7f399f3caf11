package csvexport

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// patchFile has a line of JSON for each entity that CSV cannot carry whole: its ids, then content in the stored form.
const patchFile = "patch.jsonl"

const (
	patchBatchSize  = 2000
	patchBatchBytes = 1 << 20
)

type patchBatch struct {
	additions   []neo4jdb.Addition
	connections []neo4jdb.Connection
	bytes       int
}

func (b *patchBatch) add(line string) error {
	b.bytes += len(line)
	ids := gjson.GetMany(line, "node", "start", "end")
	if ids[0].Exists() {
		node, err := contentOf(line, `"labels":`).Node()
		b.additions = append(b.additions, neo4jdb.Addition{ID: ids[0].Int(), Node: node})
		return err
	}
	relationship, err := contentOf(line, `"type":`).Relationship()
	b.connections = append(b.connections, neo4jdb.Connection{Start: ids[1].Int(), End: ids[2].Int(), Relationship: relationship})
	return err
}

func contentOf(line, opening string) format.Content {
	_, rest, _ := strings.Cut(line, opening)
	return format.Content(opening + strings.TrimSuffix(rest, "}"))
}

// readPatch passes visit the patch in batches that each fit a small transaction.
func (m *Manifest) readPatch(dir string, visit func(patchBatch) error) error {
	if m.Patched == 0 {
		return nil
	}
	file, err := os.Open(filepath.Join(dir, patchFile))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 2*format.MaxContentBytes)
	var batch patchBatch
	for number := int64(1); number <= m.Patched; number++ {
		if !lines.Scan() {
			return fmt.Errorf("read line %d of %s: %w", number, file.Name(), cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
		}
		if err := batch.add(lines.Text()); err != nil {
			return fmt.Errorf("read line %d of %s: %w", number, file.Name(), err)
		}
		if number == m.Patched || len(batch.additions)+len(batch.connections) == patchBatchSize || batch.bytes >= patchBatchBytes {
			if err := visit(batch); err != nil {
				return err
			}
			batch = patchBatch{}
		}
	}
	return nil
}
