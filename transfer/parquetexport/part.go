package parquetexport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	// rowsPerStep are gathered before they go to the columns' writers.
	rowsPerStep = 128
	// allPagesBytes is shared by the open pages of a file, so that a wide table takes no more memory than a narrow one.
	allPagesBytes = 8 << 20
	readBytes     = 64 << 10
)

// compression keeps a pool of encoders, so all files share it.
var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// An encodedPart is a whole Parquet file.
type encodedPart struct {
	file   []byte
	values []int64 // for each leaf, those that are not null
}

// encodePart turns a scratch file into Parquet, with the schema of a table.
func encodePart(ctx context.Context, scratchPath string, t *table, meter *progress.Meter) (encodedPart, error) {
	scratch, err := os.Open(scratchPath)
	if err != nil {
		return encodedPart{}, err
	}
	defer scratch.Close()
	records := &recordReader{source: bufio.NewReaderSize(scratch, readBytes)}
	encoder := newPartEncoder(t)
	for ctx.Err() == nil {
		rows, err := encoder.gather(records)
		if err != nil {
			return encodedPart{}, err
		}
		if rows == 0 {
			return encoder.close()
		}
		if err := encoder.flush(); err != nil {
			return encodedPart{}, err
		}
		meter.Advance(rows, rows)
	}
	return encodedPart{}, context.Cause(ctx)
}

// A partEncoder builds one Parquet file in memory.
type partEncoder struct {
	table  *table
	cells  cells
	writer *parquet.GenericWriter[any]
	file   bytes.Buffer
}

// newPartEncoder chooses the first version of pages and the plain encoding, which every reader knows.
func newPartEncoder(t *table) *partEncoder {
	encoder := &partEncoder{table: t, cells: make(cells, t.schema.leaves)}
	encoder.writer = parquet.NewGenericWriter[any](&encoder.file,
		t.schema.parquetSchema(),
		parquet.Compression(compression),
		parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageStatistics(false), // The footer has them.
		parquet.PageBufferSize(min(parquet.DefaultPageBufferSize, allPagesBytes/t.schema.leaves)),
	)
	return encoder
}

// gather turns up to rowsPerStep records into cells, and returns how many.
func (p *partEncoder) gather(records *recordReader) (rows int64, _ error) {
	for ; rows < rowsPerStep; rows++ {
		spooled, err := records.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
		ownValues, properties, err := p.table.kind.decode(spooled)
		if err != nil {
			return 0, err
		}
		if err := p.table.schema.putRow(p.cells, ownValues, properties); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// flush passes the cells to the columns' writers, which copy them.
func (p *partEncoder) flush() error {
	for leaf, writer := range p.writer.ColumnWriters() {
		if _, err := writer.WriteRowValues(p.cells[leaf]); err != nil {
			return err
		}
		p.cells[leaf] = p.cells[leaf][:0]
	}
	return nil
}

func (p *partEncoder) close() (encodedPart, error) {
	if err := p.writer.Close(); err != nil {
		return encodedPart{}, err
	}
	footer := p.writer.File().Metadata()
	file, err := dropHarmfulBounds(p.file.Bytes(), footer)
	return encodedPart{file: file, values: countValues(footer, len(p.cells))}, err
}
