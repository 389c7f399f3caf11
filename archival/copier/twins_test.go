package copier

import (
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// No test on a server can choose which of two freed ids a new relationship gets.
func TestTwinsThatHaveExchangedTheirIDs(t *testing.T) {
	version := func(content format.Content) archival.Version {
		document := format.Document{Content: content}
		document.Digest = content.Digest()
		return archival.Version{Document: document}
	}
	gone, parallel := version("first"), version("second")
	equal := twin{content: gone.Content.Digest(), isStored: true}
	twins := []twin{equal, {content: parallel.Content.Digest(), isNew: true}}

	twins[0].occupancy.Holder = parallel.Header
	if chosen := chooseInExchange(gone, twins); chosen != 1 {
		t.Errorf("where its twin has the id of a different relationship, it gets twin %d", chosen)
	}
	twins[0].occupancy.Holder = gone.Header
	if chosen := chooseInExchange(gone, twins); chosen != -1 {
		t.Errorf("where an equal relationship was archived beside it, it gets twin %d", chosen)
	}
}
