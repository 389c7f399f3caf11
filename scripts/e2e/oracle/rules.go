package oracle

import (
	"fmt"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"
)

// Secret is part of a value of each entity and property that must never reach the archive.
const Secret = "never-archived"

// A Variant is what differs from round to round in how the graph and coldgraph are set up.
type Variant struct {
	LeaveOut bool // credentials, tokens and passwords are kept out of the context
	// CartConstraint makes a cart's user unique by a constraint. Otherwise it is a configured key.
	CartConstraint bool
	// PaymentDelay is how far the cutoff of the payments is behind that of all else.
	PaymentDelay time.Duration
}

// Settings is the file for tonight's run.
func (m *Model) Settings(cutLinks bool) string {
	keys := "Account: [iban]"
	if !m.CartConstraint {
		keys += ", Cart: [user]"
	}
	settings := fmt.Sprintf(`archive:
  before: %s
  cut_links: %t
  max_delete_percent: 100
  keys: {%s}
  rules:
    - {label: Order, time: at, last_used: [seen], unless: {status: DISPUTED}, take_along: ["-HAS_LINE->"]}
    - {label: Cart, time: at, take_along: ["<-IN_CART-"]}
    - {label: Reading, time: at}
    - {label: Commit, time: at}
    - {type: REVIEWED, time: at}
    - {type: PAID, time: at, before: %s}
`, m.cutoff.Format(time.DateOnly), cutLinks, keys, m.earliestCutoff().Format(time.DateOnly))
	if m.LeaveOut {
		settings += "  leave_out: [Credential, HAS_TOKEN, Customer.password, Device.password]\n"
	}
	return settings
}

func (m *Model) earliestCutoff() time.Time { return m.cutoff.Add(-m.PaymentDelay) }

// A sighting is an entity as one run saw it.
type sighting struct {
	content           // less what is left out
	time    time.Time // zero if it is timeless
	owner   *entity   // of a dependent
	ownedBy *entity   // the relationship that makes it one
	due     bool
	context bool
	leftOut bool
	expired bool // an expiry has removed it from the archive
}

func (s *sighting) isTimed() bool { return !s.time.IsZero() }

// isKeptContext reports whether the archive has the sighting, which may be nil, as context.
func (s *sighting) isKeptContext() bool { return s != nil && s.context && !s.expired }

// A view is the whole source as one run saw it.
type view map[*entity]*sighting

// look applies tonight's rules to the source.
func (m *Model) look() view {
	v := view{}
	for _, e := range m.live() {
		v[e] = &sighting{content: e.content, time: e.ownTime(), due: m.isDueByOwnTime(e)}
	}
	relationships := slices.DeleteFunc(m.live(), (*entity).isNode)
	for _, r := range relationships {
		if owner, dependent := r.ownership(); owner != nil {
			v[dependent].owner = owner
			v[dependent].ownedBy = r
			v[dependent].time = v[owner].time
			v[dependent].due = v[owner].due
		}
	}
	for _, r := range relationships {
		v[r].due = v[r].due || v[r.start].due || v[r.end].due
	}
	if m.LeaveOut {
		for _, s := range v {
			s.leaveOut()
		}
	}
	return v
}

// ownTime reads the property that all rules name. Each label and type stores it in another form.
func (e *entity) ownTime() time.Time {
	switch at := e.properties["at"].(type) {
	case time.Time:
		return at
	case dbtype.Date:
		return at.Time()
	case int64:
		return time.UnixMilli(at).UTC()
	case string:
		parsed, _ := time.Parse(time.DateTime, at)
		return parsed
	}
	return time.Time{}
}

func (m *Model) isDueByOwnTime(e *entity) bool {
	cutoff := m.cutoff
	if e.has("PAID") {
		cutoff = m.earliestCutoff()
	}
	seen, _ := e.properties["seen"].(dbtype.Date)
	isInUse := e.properties["status"] == "DISPUTED" || !seen.Time().Before(cutoff)
	return !e.ownTime().IsZero() && e.ownTime().Before(cutoff) && !isInUse
}

// ownership returns the ends of a relationship that `take_along` names, and otherwise nil.
func (e *entity) ownership() (owner, dependent *entity) {
	switch {
	case e.has("HAS_LINE"):
		return e.start, e.end
	case e.has("IN_CART"):
		return e.end, e.start
	}
	return nil, nil
}

func (s *sighting) leaveOut() {
	switch {
	case s.has("HAS_TOKEN"):
		s.leftOut = true
	case s.has("Credential"):
		s.leftOut = true
		s.content = content{s.names, properties{"id": s.properties["id"]}} // the stub
	default:
		s.content = s.with(properties{"password": nil})
	}
}

// markContext adds to the label sets that are or ever were linked to due data, and marks what is context by them.
func (v view) markContext(labelSets map[string]bool) {
	qualifies := func(e *entity) bool { return !v[e].isTimed() && !v[e].leftOut }
	isContext := func(node *entity) bool { return qualifies(node) && labelSets[node.pattern()] }
	for known := -1; known < len(labelSets); {
		known = len(labelSets)
		for r, s := range v {
			if r.isNode() {
				continue
			}
			linksContext := qualifies(r) && (isContext(r.start) || isContext(r.end))
			for _, end := range r.ends() {
				if qualifies(end) && (s.due || linksContext) {
					labelSets[end.pattern()] = true
				}
			}
		}
	}
	for e, s := range v {
		if e.isNode() {
			s.context = isContext(e)
		} else {
			s.context = qualifies(e) && isContext(e.start) && isContext(e.end)
		}
	}
}
