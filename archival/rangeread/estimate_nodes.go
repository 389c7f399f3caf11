package rangeread

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// countNodes estimates the selected nodes, and notes those by which their relationships are found.
func (e *estimator) countNodes(ctx context.Context) (float64, error) {
	draw := archival.Draw{AllUpTo: e.allNodesUpTo, Size: nodeDraw}
	if len(e.query.Labels) > 0 {
		draw.AllUpTo = max(draw.AllUpTo, e.namedUpTo)
	}
	var samples [archival.NeverDue + 1]archival.RandomSample[format.Header]
	group, drawing := errgroup.WithContext(ctx)
	for stratum := range archival.NeverDue + 1 {
		group.Go(func() (err error) {
			from := archival.NodeSelection{Range: e.selection, Stratum: stratum}
			samples[stratum], err = e.archive.SampleNodes(drawing, from, draw)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	sole, revised := samples[archival.SoleDue], samples[archival.RevisedDue]

	e.relationships = archival.RelationshipSelection{Range: e.selection}
	e.relationships.Selected = []int64{}
	for _, node := range samples[archival.NeverDue].Drawn {
		e.relationships.Doubtful = append(e.relationships.Doubtful, node.Entity.ID)
	}
	for _, node := range sole.Drawn {
		if e.selects(&node) {
			e.relationships.Selected = append(e.relationships.Selected, node.Entity.ID)
		}
	}
	count := sole.Weight() * float64(len(e.relationships.Selected))
	e.revisedWeight = revised.Weight()
	selected, err := e.countRevisedNodes(ctx, revised.Drawn)
	if len(e.query.Labels) == 0 || sole.Total+revised.Total > e.namedUpTo {
		e.relationships.Selected = nil
	}
	return count + revised.Weight()*float64(selected), err
}

// countRevisedNodes counts those of the versions that the range shows as selected nodes.
func (e *estimator) countRevisedNodes(ctx context.Context, drawn []format.Header) (count int, err error) {
	headers, err := e.archive.HeadersOf(ctx, format.KindNode, entitiesOf(drawn))
	if err != nil {
		return 0, err
	}
	for _, version := range drawn {
		versions := headers[version.Entity]
		chosen := e.chooseSelected(versions)
		if chosen.role == Context && format.NewestDue(versions).Ref() == version.Ref() {
			e.keptAsContext += e.revisedWeight
		}
		if chosen.role != Selected {
			e.relationships.Doubtful = append(e.relationships.Doubtful, version.Entity.ID)
		}
		if chosen.role != Selected || chosen.Ref() != version.Ref() {
			continue
		}
		e.relationships.Selected = append(e.relationships.Selected, version.Entity.ID)
		if !e.moment.contextVersion(versions).IsZero() {
			e.takenFromContext += e.revisedWeight
		}
		if wasRedated(chosen.Header, versions) {
			e.relationships.TimeChanged = append(e.relationships.TimeChanged, version.Entity.ID)
		}
		// Format 1 does not mark a version as superseded, so the first may have been counted as a sole one.
		first := versionAsOf(versions, 0)
		wasCounted := first.Revision == 1 && first.IsDue() && first.Ending.IsZero() && e.selects(&first)
		if !wasCounted {
			count++
		}
	}
	return count, nil
}

func entitiesOf(versions []format.Header) []format.Entity {
	return format.EntitiesOf(archival.RefsOf(versions))
}
