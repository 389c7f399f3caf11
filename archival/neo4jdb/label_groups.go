package neo4jdb

import (
	"slices"
	"sync"
)

// A NodeLabels names a node and its labels.
type NodeLabels struct {
	ID     int64
	Labels []string
}

// A labelGroup is the nodes that have one set of labels.
type labelGroup struct {
	labels []string
	ids    []int64
}

func byLabelSet(nodes []NodeLabels) []*labelGroup {
	var groups []*labelGroup
	byList := map[string]*labelGroup{}
	for _, node := range nodes {
		list := labelList(node.Labels)
		if byList[list] == nil {
			byList[list] = &labelGroup{labels: node.Labels}
			groups = append(groups, byList[list])
		}
		byList[list].ids = append(byList[list].ids, node.ID)
	}
	return groups
}

// A labelUnion keeps a list of labels the same from batch to batch, so that the server can reuse a statement's plan.
// It is safe for concurrent use.
type labelUnion struct {
	mutex  sync.Mutex
	labels []string // sorted
}

// covering returns a list that has these labels, and at most a few times as many others.
func (u *labelUnion) covering(labels []string) []string {
	const maxExcess = 4
	u.mutex.Lock()
	defer u.mutex.Unlock()
	needed := slices.Compact(slices.Sorted(slices.Values(labels)))
	u.labels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.labels, needed))))
	if len(u.labels) > maxExcess*len(needed) {
		u.labels = needed
	}
	return u.labels
}
