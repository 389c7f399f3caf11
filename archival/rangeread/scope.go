package rangeread

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

const indexField elastic.Field = "_index"

// A scope is a query together with the indices that it is put to.
type scope struct {
	Query
	archive *elastic.Archive
	indices []archival.Index
}

func newScope(ctx context.Context, archive *elastic.Archive, query Query) (scope, error) {
	indices, err := archive.Indices(ctx)
	return scope{query, archive, indices}, err
}

func (s scope) inContext() elastic.Filter {
	return elastic.Terms(indexField, s.archive.Names().Context())
}

// dueInRange selects the versions that were archived in their own right, whatever their labels.
func (s scope) dueInRange() elastic.Filter {
	return elastic.And(s.during(elastic.Time), elastic.Not(s.inContext()))
}

func (s scope) withLabels() elastic.Filter {
	if len(s.Labels) == 0 {
		return elastic.And()
	}
	return elastic.Terms(elastic.Labels, s.Labels...)
}

// ofTypes goes by index, because a relationship's type is not searchable.
func (s scope) ofTypes() elastic.Filter {
	if len(s.Types) == 0 {
		return elastic.And()
	}
	var names []string
	for _, index := range s.indices {
		if index.Key.Kind == format.KindRelationship && slices.Contains(s.Types, index.Key.Name) {
			names = append(names, index.Name)
		}
	}
	return elastic.Terms(indexField, names...)
}

// timedLinks selects the relationships that the range holds in their own right.
func (s scope) timedLinks() elastic.Filter {
	if !s.takesTimedLinks() {
		return elastic.Not(elastic.And())
	}
	return elastic.And(s.ofTypes(), s.during(elastic.Time))
}

// shelved lists the labels or the types that have an index.
func (s scope) shelved(kind format.Kind) []string {
	var names []string
	for _, index := range s.indices {
		if index.Key.Kind == kind {
			names = append(names, index.Key.Name)
		}
	}
	return names
}
