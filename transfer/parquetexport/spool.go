package parquetexport

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// A spool has rows that belong to each of its tables. They are cut into parts, each of which is first a scratch file,
// and then one Parquet file in each table.
type spool struct {
	folder *exportdir.Folder
	number int // names its scratch files
	tables []*table

	mutex         sync.Mutex
	rows          int64
	parts         int
	lastPartBytes int
}

// add appends a batch to the last part, or to a new one if that has reached partBytes.
func (s *spool) add(added *batch, partBytes int) error {
	for _, table := range s.tables {
		table.observe(added)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.parts == 0 || s.lastPartBytes >= partBytes {
		s.parts++
		s.lastPartBytes = 0
	}
	s.lastPartBytes += len(added.records)
	s.rows += added.rows
	return s.folder.Append(s.scratchFile(s.parts-1), "", added.records)
}

func (s *spool) scratchFile(part int) string {
	return path.Join(exportdir.Staging, fmt.Sprintf("%d-%d.rows", s.number, part))
}

// tablesBySchema groups the tables that can have the same files. Their schemas must have been set.
func (s *spool) tablesBySchema() [][]*table {
	var groups [][]*table
	for _, next := range s.tables {
		i := slices.IndexFunc(groups, func(group []*table) bool { return group[0].schema.equal(next.schema) })
		if i < 0 {
			groups = append(groups, []*table{next})
		} else {
			groups[i] = append(groups[i], next)
		}
	}
	return groups
}

// convert gives each table a Parquet file with the rows of one part, and removes the scratch file.
func (s *spool) convert(ctx context.Context, part int, meter *progress.Meter) error {
	scratch := s.scratchFile(part)
	for _, alike := range s.tablesBySchema() {
		encoded, err := encodePart(ctx, s.folder.Path(scratch), alike[0], meter)
		if err != nil {
			return fmt.Errorf("write %s: %w", alike[0].folder, err)
		}
		for _, table := range alike {
			if err := table.addFile(s.folder, encoded); err != nil {
				return err
			}
		}
	}
	return s.folder.Remove(scratch)
}
