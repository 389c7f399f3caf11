package format

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// A Marker names a transaction of a purge or a restore. The transaction writes it to the source's marker node, so the
// source itself says whether it was committed. The zero Marker is that of a source to which nothing was written.
type Marker struct {
	Run   RunID  `json:"run"`
	Batch int64  `json:"batch"` // counts up within the run
	Token string `json:"token"` // random, so that no other history of the source has it
	Term  int64  `json:"term"`  // of the lease under which it was written
}

// Compare orders markers from earlier to later.
func (m Marker) Compare(other Marker) int {
	return cmp.Or(cmp.Compare(m.Run, other.Run), cmp.Compare(m.Batch, other.Batch))
}

// String gives the name of the batch, such as 20240331T020000Z-7. Its receipt, its transaction and its hidden nodes
// all carry this name.
func (m Marker) String() string { return m.Run.String() + "-" + strconv.FormatInt(m.Batch, 10) }

// ParsePosition reads what String wrote. Only Run and Batch of the result are set.
func ParsePosition(text string) (Marker, error) {
	runText, batchText, _ := strings.Cut(text, "-")
	run, runErr := ParseRunID(runText)
	batch, batchErr := strconv.ParseInt(batchText, 10, 64)
	if runErr != nil || batchErr != nil {
		return Marker{}, fmt.Errorf("%.60q names no batch", text)
	}
	return Marker{Run: run, Batch: batch}, nil
}
