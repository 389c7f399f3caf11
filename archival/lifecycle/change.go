package lifecycle

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// relationshipsFirst is the order in which documents are deleted, so that none is left without an end.
var relationshipsFirst = [...]format.Kind{format.KindRelationship, format.KindNode}

// A change names the versions that a removal deletes or redacts. Its JSON is stored in the journal.
type change struct {
	Versions archival.PerKind[archival.VersionSet] `json:"versions"`
	// Written counts their documents as the reports do: by run, and by index.
	Written map[format.RunID]map[string]archival.MonthlyCounts `json:"written"`
	// Keys are those by which a redacted node is found afterwards.
	Keys format.Keys `json:"keys,omitempty"`
}

func newChange() *change {
	return &change{
		Versions: archival.NewVersionSets(),
		Written:  map[format.RunID]map[string]archival.MonthlyCounts{},
	}
}

func (c *change) add(version format.Header) { c.Versions.Of(version.Kind).Add(version.Ref()) }

func (c *change) has(version format.Header) bool {
	return c.Versions.Of(version.Kind).Has(version.Ref())
}

// addEarlierVersions adds the versions before the ones that the change has of these relationships. Without them a range
// would show an older state in place of the one that is gone. spares picks those that stay all the same.
func (c *change) addEarlierVersions(
	ctx context.Context, archive archival.Versions, relationships entitySet, spares func(format.Header) bool,
) error {
	for batch := range relationships.batches() {
		versions, err := archive.HeadersOf(ctx, format.KindRelationship, batch)
		if err != nil {
			return err
		}
		for _, entity := range batch {
			slices.SortFunc(versions[entity], format.Header.Compare)
			goesWithLater := false
			for _, version := range slices.Backward(versions[entity]) {
				if goesWithLater && !spares(version) {
					c.add(version)
				}
				goesWithLater = goesWithLater || c.has(version)
			}
		}
	}
	return nil
}

// eachDocument passes visit the documents that the archive still has of the change's versions of a kind, oldest run
// first. After a passing failure it repeats some.
func (c *change) eachDocument(
	ctx context.Context, archive archival.Remover, kind format.Kind, visit func([]archival.StoredVersion) error,
) error {
	for refs := range c.Versions.Of(kind).Batches(batchSize) {
		named := archival.VersionSet{}
		for _, ref := range refs {
			named.Add(ref)
		}
		err := archive.EachStored(ctx, kind, refs, func(page []archival.StoredVersion) error {
			isOther := func(document archival.StoredVersion) bool { return !named.Has(document.Ref()) }
			return visit(slices.DeleteFunc(page, isOther))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// measure reads the change's documents, fills in Written, and returns their extent. inspect sees each once.
func (c *change) measure(
	ctx context.Context, archive archival.Remover, inspect func([]archival.StoredVersion) error,
) (Extent, error) {
	extent := Extent{Labels: map[string]int64{}, Types: map[string]int64{}}
	for _, kind := range relationshipsFirst {
		counted, entities := archival.VersionSet{}, entitySet{}
		err := c.eachDocument(ctx, archive, kind, func(page []archival.StoredVersion) error {
			var firstSeen []archival.StoredVersion
			for i := range page {
				document := &page[i]
				if counted.Has(document.Ref()) {
					continue
				}
				counted.Add(document.Ref())
				firstSeen = append(firstSeen, *document)
				c.countWritten(document)
				extent.addDocument(document)
				if entities.add(document.Entity) {
					extent.addEntity(document)
				}
			}
			return inspect(firstSeen)
		})
		if err != nil {
			return Extent{}, err
		}
	}
	return extent, nil
}

func (c *change) countWritten(document *archival.StoredVersion) {
	if c.Written[document.Run] == nil {
		c.Written[document.Run] = map[string]archival.MonthlyCounts{}
	}
	counts := c.Written[document.Run][document.Index]
	counts.Add(&document.Document)
	c.Written[document.Run][document.Index] = counts
}

// writers lists the runs that wrote the change's documents, oldest first.
func (c *change) writers() []format.RunID { return slices.Sorted(maps.Keys(c.Written)) }

func (e *Extent) addDocument(document *archival.StoredVersion) {
	e.Documents++
	e.Indices = withMembers(e.Indices, document.Index)
	e.addTimes(&document.Document)
}

// addTimes notes which ranges may show a document.
func (e *Extent) addTimes(document *format.Document) {
	months := archival.MonthsOf(document)
	e.Months = withMembers(e.Months, months...)
	e.Timeless = e.Timeless || len(months) == 0
}

func (e *Extent) addEntity(document *archival.StoredVersion) {
	// A damaged document is counted under whatever name it still gives. The clones let go of its page.
	if document.Kind == format.KindRelationship {
		relationship, _ := document.Content.Relationship()
		e.Relationships++
		e.Types[strings.Clone(relationship.Type)]++
		return
	}
	node, _ := document.Content.Node()
	e.Nodes++
	e.Labels[format.LabelName(strings.Clone(strings.Join(node.Labels, ":")))]++
}

// withMembers adds to a sorted set.
func withMembers(set []string, members ...string) []string {
	for _, member := range members {
		if position, present := slices.BinarySearch(set, member); !present {
			set = slices.Insert(set, position, member)
		}
	}
	return set
}
