package lifecycle

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A cover is what one legal hold covers in the archive as it is now: all that an export of its subject or of its range
// needs.
type cover struct {
	hold legalhold.Hold
	// A hold on a subject has the nodes that its paths reach, and those at the other ends of their relationships.
	nodes, neighbours entitySet
	// A hold on a range has these.
	period  archival.Range
	context rangeread.ContextSpan
}

// covers are those of all holds in force.
type covers struct {
	each []*cover
	// holdsEver is how many holds had ever been added. A higher count later shows a new one.
	holdsEver int
}

func readCovers(ctx context.Context, archive archival.Archive, zone *time.Location) (covers, error) {
	holds, err := legalhold.Load(ctx, archive)
	if err != nil {
		return covers{}, err
	}
	all := covers{holdsEver: len(holds)}
	for _, hold := range holds.InForce() {
		one := &cover{hold: hold}
		if hold.HasSubjects() {
			err = one.readSubject(ctx, archive)
		} else {
			err = one.readRange(ctx, archive, zone)
		}
		if err != nil {
			return covers{}, usererror.Wrap("find what the legal hold "+hold.Name+" covers", err)
		}
		all.each = append(all.each, one)
	}
	return all, nil
}

func (c *cover) readSubject(ctx context.Context, archive archival.Archive) error {
	present, err := subject.ReadHeaders(ctx, archive, c.hold.Subjects)
	if err != nil {
		return err
	}
	// After a loss, or a restore from an older backup, a run copies the subject under another name.
	if len(present) < len(c.hold.Subjects) {
		return usererror.New("the archive does not have its subject under the name that it had",
			"add the hold anew by the subject's key, once a run has copied that, and release this one")
	}
	reached, err := subject.Reach(ctx, archive, c.hold.Selection)
	if err != nil {
		return err
	}
	c.nodes, c.neighbours = setOf(reached), entitySet{}
	return eachRelationshipOf(ctx, archive, c.nodes, func(relationship *archival.StoredVersion) {
		c.neighbours.addEnds(&relationship.Document)
	})
}

func (c *cover) readRange(ctx context.Context, archive archival.Archive, zone *time.Location) (err error) {
	c.period = archival.Range{From: c.hold.From, To: c.hold.To, All: c.hold.All, Zone: zone}
	c.context, err = rangeread.ContextSpanOf(ctx, archive, c.hold.From, c.hold.To)
	return err
}

func (c *cover) hasNode(version format.Header) bool {
	if c.hold.HasSubjects() {
		return c.nodes.has(version.Entity) || c.neighbours.has(version.Entity)
	}
	return c.period.All || (version.IsDue() && c.isDatedInside(version)) || c.context.Has(version)
}

// hasRelationship takes the ends as readDueEnds gives them.
func (c *cover) hasRelationship(version *format.Document, due map[format.Entity]format.Header) bool {
	if c.hold.HasSubjects() {
		return c.nodes.hasEnd(version)
	}
	return c.isDatedInside(version.Header) || c.isDatedInside(due[version.Start.Entity]) ||
		c.isDatedInside(due[version.End.Entity]) || c.context.Has(version.Header) || c.period.All
}

func (c *cover) isDatedInside(version format.Header) bool {
	return c.period.Covers(version.TimeIn(c.period.Zone))
}

// holdOnNode returns a hold that covers a version of a node, or nil.
func (all covers) holdOnNode(version format.Header) *legalhold.Hold {
	return all.firstHold(func(c *cover) bool { return c.hasNode(version) })
}

func (all covers) firstHold(has func(*cover) bool) *legalhold.Hold {
	if i := slices.IndexFunc(all.each, has); i >= 0 {
		return &all.each[i].hold
	}
	return nil
}

// holdOn returns a hold that covers a version, or nil. A hold on a range needs the ends as readDueEnds gives them.
func (all covers) holdOn(version *format.Document, ends map[format.Entity]format.Header) *legalhold.Hold {
	if version.Kind != format.KindRelationship {
		return all.holdOnNode(version.Header)
	}
	return all.firstHold(func(c *cover) bool { return c.hasRelationship(version, ends) })
}

// hasRange reports whether one of the holds is on a range.
func (all covers) hasRange() bool {
	return slices.ContainsFunc(all.each, func(c *cover) bool { return !c.hold.HasSubjects() })
}
