package parquetexport

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A record is an entity in a scratch file: the two ids and the length of the content as 8 bytes each, and the content.
type record struct {
	id      int64 // of a node, or of a relationship's start
	endID   int64
	content format.Content
}

const recordHeadBytes = 3 * 8

func (r record) appendTo(records []byte) []byte {
	records = binary.LittleEndian.AppendUint64(records, uint64(r.id))
	records = binary.LittleEndian.AppendUint64(records, uint64(r.endID))
	records = binary.LittleEndian.AppendUint64(records, uint64(len(r.content)))
	return append(records, r.content...)
}

// A recordReader reads a scratch file.
type recordReader struct {
	source io.Reader
	head   [recordHeadBytes]byte
	buffer []byte
}

// next returns io.EOF after the last record.
func (r *recordReader) next() (record, error) {
	if _, err := io.ReadFull(r.source, r.head[:]); err != nil {
		return record{}, err
	}
	size := int(binary.LittleEndian.Uint64(r.head[16:]))
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	if _, err := io.ReadFull(r.source, r.buffer); err != nil {
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		return record{}, err
	}
	return record{
		id:      int64(binary.LittleEndian.Uint64(r.head[0:])),
		endID:   int64(binary.LittleEndian.Uint64(r.head[8:])),
		content: format.Content(r.buffer),
	}, nil
}
