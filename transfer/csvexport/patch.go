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

// patchFile has a line of JSON for each entity that CSV cannot carry whole. A line holds ids, and then content in its
// stored form. For a node that is what its row lacks, and for a relationship it is everything:
//
//	{"node":7,"labels":...}
//	{"start":7,"end":8,"type":...}
const patchFile = "patch.jsonl"

// A batch of the patch ends at either limit, so that it fits a small transaction.
const (
	patchBatchLines = 2000
	patchBatchBytes = 1 << 20
)

func appendNodePatch(patch []byte, id int64, content format.Content) []byte {
	patch = fmt.Appendf(patch, `{"node":%d,`, id)
	patch = append(patch, content...)
	return append(patch, "}\n"...)
}

func appendRelationshipPatch(patch []byte, startID, endID int64, content format.Content) []byte {
	patch = fmt.Appendf(patch, `{"start":%d,"end":%d,`, startID, endID)
	patch = append(patch, content...)
	return append(patch, "}\n"...)
}

// A patchBatch is some lines of the patch, decoded.
type patchBatch struct {
	nodes         []neo4jdb.Addition
	relationships []neo4jdb.Connection
	bytes         int
}

func (b *patchBatch) addLine(line string) error {
	b.bytes += len(line)
	if nodeID := gjson.Get(line, "node"); nodeID.Exists() {
		node, err := contentFrom(line, `"labels":`).Node()
		if err != nil {
			return err
		}
		b.nodes = append(b.nodes, neo4jdb.Addition{ID: nodeID.Int(), Node: node})
		return nil
	}
	relationship, err := contentFrom(line, `"type":`).Relationship()
	if err != nil {
		return err
	}
	b.relationships = append(b.relationships, neo4jdb.Connection{
		Start:        gjson.Get(line, "start").Int(),
		End:          gjson.Get(line, "end").Int(),
		Relationship: relationship,
	})
	return nil
}

func (b *patchBatch) isFull() bool {
	return len(b.nodes)+len(b.relationships) == patchBatchLines || b.bytes >= patchBatchBytes
}

// contentFrom returns the content in a line of the patch, which runs from firstKey to the closing brace.
func contentFrom(line, firstKey string) format.Content {
	_, rest, _ := strings.Cut(line, firstKey)
	return format.Content(firstKey + strings.TrimSuffix(rest, "}"))
}

// readPatch calls visit with each batch of the patch in dir. It fails if the file has fewer lines than were written.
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
		if err := batch.addLine(lines.Text()); err != nil {
			return fmt.Errorf("read line %d of %s: %w", number, file.Name(), err)
		}
		if batch.isFull() || number == m.Patched {
			if err := visit(batch); err != nil {
				return err
			}
			batch = patchBatch{}
		}
	}
	return nil
}
