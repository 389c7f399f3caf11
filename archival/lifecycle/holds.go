package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// holdGuard names a legal hold as the guard of a refusal.
const holdGuard = "legal_hold"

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
	each []cover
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
		one := cover{hold: hold}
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
	return c.period.All || (version.IsDue() && c.period.Covers(version.TimeIn(c.period.Zone))) ||
		c.context.Has(version)
}

func (c *cover) hasRelationship(version *format.Document) bool {
	if c.hold.HasSubjects() {
		return c.nodes.hasEnd(version)
	}
	return c.period.Covers(version.TimeIn(c.period.Zone)) || c.period.Covers(version.Start.Time) ||
		c.period.Covers(version.End.Time) || c.context.Has(version.Header)
}

// holdOn returns a hold that covers a version, or nil. Of a node it needs only the header.
func (all covers) holdOn(version *format.Document) *legalhold.Hold {
	for i := range all.each {
		one := &all.each[i]
		isRelationship := version.Kind == format.KindRelationship
		if (isRelationship && one.hasRelationship(version)) || (!isRelationship && one.hasNode(version.Header)) {
			return &one.hold
		}
	}
	return nil
}

// refuseIfHeld fails if a hold covers a version.
func (all covers) refuseIfHeld(version *format.Document, zone *time.Location) error {
	hold := all.holdOn(version)
	if hold == nil {
		return nil
	}
	return &archival.Refusal{
		Guard: holdGuard,
		Cause: fmt.Sprintf("nothing was erased, because the legal hold %s, on %s, covers some of it",
			hold.Name, hold.Describe(zone)),
		Hint: fmt.Sprintf("once the hold may end, run `coldgraph legal-hold release %s`", hold.Name),
	}
}
