package parquetexport

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxBoundBytes limits the least and the greatest value of a column in the footer, which every query reads.
const maxBoundBytes = 1 << 10

// A file ends with its footer, the footer's length in 4 bytes, and this text.
const (
	fileMagic    = "PAR1"
	trailerBytes = 4 + len(fileMagic)
)

// dropHarmfulBounds replaces the footer of a whole file by one without long bounds, and without those of floats.
//
// The bounds of floats leave out NaN, yet DuckDB trusts them: where all other values are 1.5, it would answer that NaN
// equals 1.5 too. The library's option to skip bounds is of no use, since it puts zeros for them into the page index,
// which other readers trust.
func dropHarmfulBounds(file []byte, footer *format.FileMetaData) ([]byte, error) {
	for _, rowGroup := range footer.RowGroups {
		for i := range rowGroup.Columns {
			chunk := &rowGroup.Columns[i].MetaData
			isLong := max(len(chunk.Statistics.MinValue), len(chunk.Statistics.MaxValue)) > maxBoundBytes
			if chunk.Type == format.Double || isLong {
				chunk.Statistics = format.Statistics{NullCount: chunk.Statistics.NullCount}
			}
		}
	}
	encoded, err := thrift.Marshal(&thrift.CompactProtocol{}, footer)
	if err != nil {
		return nil, err
	}
	trailerStart := len(file) - trailerBytes
	footerStart := trailerStart - int(binary.LittleEndian.Uint32(file[trailerStart:]))
	file = append(file[:footerStart], encoded...)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(encoded)))
	return append(file, fileMagic...), nil
}

// countValues returns how many values that are not null each leaf has.
func countValues(footer *format.FileMetaData, leaves int) []int64 {
	counts := make([]int64, leaves)
	for _, rowGroup := range footer.RowGroups {
		for leaf, chunk := range rowGroup.Columns {
			counts[leaf] += chunk.MetaData.NumValues - chunk.MetaData.Statistics.NullCount
		}
	}
	return counts
}
