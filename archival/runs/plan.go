package runs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const maxHubs = 5

// A Plan says what a run that deletes would do now.
type Plan struct {
	Cutoff        time.Time           `json:"cutoff"` // the latest, where rules differ
	Nodes         Outlook             `json:"nodes"`
	Relationships Outlook             `json:"relationships"`
	Labels        map[string]*Outlook `json:"labels"`
	Types         map[string]*Outlook `json:"types"`
	ContextNodes  int64               `json:"context_nodes"`
	// Keyless counts the far ends that have no key, by label. Each edit of one makes it another node in the archive.
	Keyless    map[string]int64 `json:"far_ends_without_key"`
	DenseNodes []DenseNode      `json:"hubs"`
	Problems   []Problem        `json:"problems"`
	// Unfinished says that an earlier purge has left hidden nodes, or a hub half stripped, which a purge finishes first.
	Unfinished bool      `json:"unfinished"`
	Guards     []Verdict `json:"guards"`
}

// An Outlook is the plan for a label or a type, or for all of them.
type Outlook struct {
	Due        int64 `json:"due"`
	NotDue     int64 `json:"staying"` // it has a time, and is not due
	Unreadable int64 `json:"unreadable"`
	// Kept counts the due nodes that would be copied, and stay for their links to newer data.
	Kept   int64            `json:"kept"`
	Oldest time.Time        `json:"oldest,omitzero"`
	Newest time.Time        `json:"newest,omitzero"`
	Forms  map[string]int64 `json:"forms,omitempty"` // how the times are stored
}

// A DenseNode is one of the due nodes or far ends with the most relationships.
type DenseNode struct {
	ID     int64  `json:"id"`
	Label  string `json:"label"`
	Degree int64  `json:"degree"`
	Due    bool   `json:"due"`
}

// Refusal returns the first guard's no, or nil.
func (p *Plan) Refusal() error { return firstRefusal(p.Guards...) }

// RefusesCopy reports whether a guard would stop the run before any write.
func (p *Plan) RefusesCopy() bool {
	return slices.ContainsFunc(p.Guards, func(v Verdict) bool { return !v.Passes && (v.Guard == GuardStore || v.Guard == GuardMarker) })
}

// Plan scans the source as a run would. It writes nothing, to either server.
func (j Job) Plan(ctx context.Context) (*Plan, error) {
	cutoffs, err := j.cutoffs()
	if err != nil {
		return nil, err
	}
	source := j.Source.Select(j.Settings.Rules, cutoffs, j.Zone, j.Labels)
	if err := j.checkRules(ctx, source); err != nil {
		return nil, err
	}
	s, err := j.surveyLinks(ctx, ctx, source)
	if err == nil {
		err = j.surveyNodes(ctx, source, s)
	}
	if err == nil {
		err = j.surveyFarEnds(ctx, source, s)
	}
	if err != nil {
		return nil, err
	}
	s.Cutoff, s.Problems = latest(cutoffs), s.tally.Problems
	return &s.Plan, j.consultGuards(ctx, s)
}

// A survey is a plan in the making.
type survey struct {
	Plan
	tally    Tally
	anchored IDSet // the due nodes that newer links keep
	far      IDSet
}

func (s *survey) observe(shelf format.IndexKey, id int64, clock neo4jdb.EntityTime, due, kept bool) {
	s.tally.admit(shelf, id, clock)
	total, byName, matched := &s.Nodes, s.Labels, &s.tally.Matched
	if shelf.Kind == format.KindRelationship {
		total, byName, matched = &s.Relationships, s.Types, &s.tally.MatchedRelationships
	}
	if clock.State != neo4jdb.Timeless && !clock.Dependent {
		*matched++
	}
	if byName[shelf.Name] == nil {
		byName[shelf.Name] = &Outlook{}
	}
	total.add(clock, due, kept)
	byName[shelf.Name].add(clock, due, kept)
}

func (o *Outlook) add(clock neo4jdb.EntityTime, due, kept bool) {
	if due {
		o.Due++
	} else if clock.State == neo4jdb.NotDue {
		o.NotDue++
	}
	if due && kept {
		o.Kept++
	}
	if clock.State == neo4jdb.Unreadable {
		o.Unreadable++
	}
	if clock.At.IsZero() {
		return
	}
	if o.Forms == nil {
		o.Forms, o.Oldest, o.Newest = map[string]int64{}, clock.At, clock.At
	}
	o.Forms[clock.Form]++
	if clock.At.Before(o.Oldest) {
		o.Oldest = clock.At
	} else if clock.At.After(o.Newest) {
		o.Newest = clock.At
	}
}

func (s *survey) rank(node *neo4jdb.Node) {
	if node.Degree > 1 && (len(s.DenseNodes) < maxHubs || node.Degree > s.DenseNodes[maxHubs-1].Degree) {
		s.DenseNodes = append(s.DenseNodes, DenseNode{node.ID, node.Label, node.Degree, node.Time.State == neo4jdb.Due})
		slices.SortStableFunc(s.DenseNodes, func(a, b DenseNode) int { return cmp.Compare(b.Degree, a.Degree) })
		s.DenseNodes = s.DenseNodes[:min(len(s.DenseNodes), maxHubs)]
	}
}

// look passes visit all that read finds, in the order of the windows.
func look[T any](ctx, stop context.Context, j Job, kind format.Kind, read func(context.Context, neo4jdb.Window, func(T) error) error, visit func(T)) error {
	limit, err := j.Source.IDLimit(ctx, kind)
	if err != nil {
		return err
	}
	j.Meter.Begin("looking at "+kind.String()+"s", 0, limit)
	// A window is held whole, so it starts small enough to fit when it has widened and turns out full.
	return sweep(ctx, stop, newWindows(0, limit, 2000), func(ctx context.Context, window neo4jdb.Window) (found []T, _ int64, err error) {
		err = read(ctx, window, func(entity T) error {
			found = append(found, entity)
			return nil
		})
		return found, int64(len(found)), err
	}, func(window neo4jdb.Window, found []T) {
		for _, entity := range found {
			visit(entity)
		}
		j.Meter.Advance(window.To-window.From, int64(len(found)))
	})
}

func (j Job) surveyLinks(ctx, stop context.Context, source *neo4jdb.Selection) (*survey, error) {
	s := &survey{tally: NewTally(), anchored: IDSet{}, far: IDSet{}}
	s.Plan = Plan{Labels: map[string]*Outlook{}, Types: map[string]*Outlook{}, Keyless: map[string]int64{}, DenseNodes: []DenseNode{}}
	return s, look(ctx, stop, j, format.KindRelationship, func(ctx context.Context, window neo4jdb.Window, visit func(*neo4jdb.Relationship) error) error {
		return source.RelationshipsIn(ctx, window, neo4jdb.WithNotDue, visit)
	}, func(link *neo4jdb.Relationship) {
		if link.Due() || link.Time.State != neo4jdb.Timeless {
			s.observe(linkShelf(link), link.ID, link.Time, link.Due(), false)
		}
		for _, end := range [...]neo4jdb.End{link.Start, link.End} {
			switch due := end.Time.State == neo4jdb.Due; {
			case !due && link.Due():
				s.far.Add(end.ID)
			case due && link.KeepsDueNodes() && !j.Settings.CutLinks:
				s.anchored.Add(head(end.ID, end.Time))
			}
		}
	})
}

// head is the node with which this one stays or goes.
func head(id int64, clock neo4jdb.EntityTime) int64 {
	if clock.Dependent {
		return clock.Owner
	}
	return id
}

func (j Job) surveyNodes(ctx context.Context, source *neo4jdb.Selection, s *survey) error {
	return look(ctx, ctx, j, format.KindDueNode, func(ctx context.Context, window neo4jdb.Window, visit func(*neo4jdb.Node) error) error {
		return source.NodesIn(ctx, window, neo4jdb.WithNotDue|neo4jdb.WithDegree, visit)
	}, func(node *neo4jdb.Node) {
		due := node.Time.State == neo4jdb.Due
		if node.Time.State != neo4jdb.Timeless {
			s.observe(nodeShelf(node), node.ID, node.Time, due, s.anchored.Has(head(node.ID, node.Time)))
		}
		if due {
			s.rank(node)
		}
	})
}

func (j Job) surveyFarEnds(ctx context.Context, source *neo4jdb.Selection, s *survey) error {
	indexes, err := j.Source.Definitions(ctx)
	keys := Keys(j.Settings.Keys, indexes)
	s.ContextNodes = s.far.count()
	j.Meter.Begin("looking at far ends", 0, s.ContextNodes)
	var ids []int64
	flush := func() {
		seen := IDSet{} // by an earlier try
		err = neo4jdb.Retry(ctx, func() error {
			return source.Nodes(ctx, ids, neo4jdb.WithProperties|neo4jdb.WithDegree, func(node *neo4jdb.Node) error {
				if seen.Has(node.ID) {
					return nil
				}
				if key, _ := keys.Of(node.Node); key.IsZero() {
					s.Keyless[node.Label]++
				}
				seen.Add(node.ID)
				s.rank(node)
				return nil
			})
		})
		j.Meter.Advance(int64(len(ids)), int64(len(ids)))
		ids = ids[:0]
	}
	for id := range s.far.all() {
		if ids = append(ids, id); len(ids) == j.Settings.BatchSize && err == nil {
			flush()
		}
	}
	if err == nil {
		flush()
	}
	return err
}

func (j Job) consultGuards(ctx context.Context, s *survey) error {
	var control Control
	if _, err := j.Archive.Load(ctx, controlID, &control); err != nil {
		return err
	}
	store, marker, err := j.judgeSource(ctx)
	if err != nil {
		return err
	}
	rights, err := j.judgeRights(ctx)
	if err != nil {
		return err
	}
	if s.Unfinished, err = j.isUnfinished(ctx, &control); err != nil {
		return err
	}
	spared, err := j.countHeld(ctx, control.heldRuns(), s.Cutoff)
	spared.nodes, s.tally.Nodes.Due = max(spared.nodes, s.anchored.count()), s.Nodes.Due
	s.Guards = []Verdict{store, j.judgeAge(s.Cutoff), j.judgePercent(&s.tally, spared), marker, rights}
	return err
}
