package rules

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A Describer names live entities for people, by their keys.
type Describer struct {
	selection *neo4jdb.Selection
	drafter   Drafter
}

// NewDescriber learns the keys of a source.
func (r Rules) NewDescriber(
	ctx context.Context, source *neo4jdb.Database, archive archival.Catalog,
) (Describer, error) {
	judge, err := r.ReadJudge(ctx, source, archive)
	if err != nil {
		return Describer{}, err
	}
	return Describer{selection: r.SelectForTimes(source), drafter: r.Drafter(source, judge)}, nil
}

// Describe names a node by its key, and a relationship by its type and its ends. The name is empty if the source has no
// such entity.
func (d Describer) Describe(ctx context.Context, element neo4jdb.Element) (string, error) {
	if !element.Relationship {
		return d.describeNode(ctx, element.ID)
	}
	var found *neo4jdb.Relationship
	err := neo4jdb.Retry(ctx, func() error {
		return d.selection.Relationships(ctx, []int64{element.ID}, 0, func(live *neo4jdb.Relationship) error {
			found = live
			return nil
		})
	})
	if err != nil || found == nil {
		return "", err
	}
	start, err := d.describeNode(ctx, found.Start.ID)
	if err != nil {
		return "", err
	}
	end, err := d.describeNode(ctx, found.End.ID)
	return format.DescribeByID(found.IndexKey(), found.ID) + " from " + start + " to " + end, err
}

// describeNode shows nothing that the settings leave out, since that may be a secret.
func (d Describer) describeNode(ctx context.Context, id int64) (name string, err error) {
	err = neo4jdb.Retry(ctx, func() error {
		return d.selection.Nodes(ctx, []int64{id}, neo4jdb.WithProperties, func(live *neo4jdb.Node) error {
			live.Properties = without(live.Properties, d.drafter.LeaveOut.PropertiesOf(live.Labels...))
			if d.drafter.LeaveOut.HasAny(live.Labels...) {
				live.Properties = nil
			}
			name = d.drafter.Keys.Describe(live.Label, live.Node, id)
			return nil
		})
	})
	return name, err
}
