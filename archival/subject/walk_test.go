package subject

import (
	"context"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A starArchive has one hub, to which each of the nodes 1 to size has a due relationship from a run of its own.
type starArchive struct {
	archival.Archive
	size int
}

var hub = format.Entity{ID: 0}

func (starArchive) Indices(context.Context) ([]archival.Index, error) {
	return []archival.Index{{Name: "to", Key: format.IndexKey{Kind: format.KindRelationship, Name: "TO"}}}, nil
}

func (a starArchive) EachLink(_ context.Context, _ archival.LinkSearch, visit func(archival.Page) error) error {
	return visit(a)
}

func (a starArchive) Len() int { return a.size }

func (starArchive) Version(i int) (archival.Version, error) {
	node := format.Entity{ID: int64(i + 1)}
	header := format.Header{Entity: node, Kind: format.KindRelationship, Run: format.RunID(i + 1)}
	document := format.Document{Header: header, Start: format.End{Entity: node}, End: format.End{Entity: hub}}
	return archival.Version{Document: document}, nil
}

func TestAPathThatKeepsCrossingAHubIsRefused(t *testing.T) {
	const size = 710
	walk := func(path string) (*Trails, error) {
		paths, _ := ParsePaths([]string{path})
		selection := Selection{Subjects: []format.Entity{hub}, Along: paths}
		return Walk(t.Context(), starArchive{size: size}, Timeline{}, selection)
	}
	if trails, err := walk("<-TO--TO->"); err != nil || len(trails.Within(AllYears).Nodes) != size+1 {
		t.Errorf("there and back does not reach the star: %v", err)
	}
	if _, err := walk("<-TO--TO-><-TO-"); !IsRefusal(err) || !strings.Contains(err.Error(), "500,000") {
		t.Errorf("a third step gives %v", err)
	}
}
