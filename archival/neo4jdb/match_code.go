package neo4jdb

// A matchStatus says whether an entity that a rule matches can be due.
type matchStatus int64

const (
	eligible matchStatus = iota // its time decides
	leftOut                     // the run is narrowed to other labels or types
	exempted                    // by the rule's unless
	excluded                    // by the rule's without_labels

	statusCount = 4
)

// protects reports whether the rule itself keeps the entity from being due.
func (s matchStatus) protects() bool { return s == exempted || s == excluded }

// A matchCode is how the server says which rule matched an entity, and with what status. Both are packed into one
// integer, so that they take one column.
type matchCode int64

func newMatchCode(ruleIndex int, status matchStatus) matchCode {
	return matchCode(ruleIndex)*statusCount + matchCode(status)
}

// matchCodeFrom reads a column, which is null if no rule matched.
func matchCodeFrom(column any) (code matchCode, matched bool) {
	number, matched := column.(int64)
	return matchCode(number), matched
}

func (c matchCode) ruleIndex() int { return int(c / statusCount) }

func (c matchCode) status() matchStatus { return matchStatus(c % statusCount) }
