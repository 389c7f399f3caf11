package runs

import "github.com/coldgraph/coldgraph/archival/format"

// MayContinue reports whether this run had a reason to write next, a later version of an entity whose version purged
// was deleted from the source. Without one, the run took another entity for the purged one.
//
// A restore has one, and so has a purge that put the entity back unchanged, or that archived a hidden node anew because
// a live one had taken its key. A report only counts those, so a run that did so to any entity is believed.
func (r *Report) MayContinue(purged, next format.Header) bool {
	if r.Kind() != KindArchive {
		return true
	}
	// A run that left work undone may have written the version, and not counted it.
	leftUndone := r.Hidden > 0 || (r.Delete && !r.CameToItsEnd())
	putBack := r.Nodes.PutBack+r.Relationships.PutBack+r.PutBackOfEarlier > 0
	if (putBack || leftUndone) && next.Digest == purged.Digest && next.Time.Equal(purged.Time) {
		return true
	}
	isHiddenNode := next.Kind == format.KindNode && next.Source == purged.Source
	return isHiddenNode && (r.NotPutBack[KeyTaken] > 0 || leftUndone)
}
