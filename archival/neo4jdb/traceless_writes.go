package neo4jdb

import "regexp"

var (
	// removesLabel matches "REMOVE o:Open", also after removed properties.
	removesLabel = regexp.MustCompile(`(?i)\bREMOVE\s+(\w+\.\w+\s*,\s*)*\w+\s*:`)
	// relationshipVariable captures the r of "-[r".
	relationshipVariable = regexp.MustCompile(`-\s*\[\s*(\w+)`)
	// removedFromVariable captures the r of "REMOVE r.flag".
	removedFromVariable = regexp.MustCompile(`(?i)\bREMOVE\s+(?:\w+\.\w+\s*,\s*)*(\w+)\.`)
	// assignedVariable captures the r of "SET r.paid =" and of "SET r +=", also after a comma.
	assignedVariable = regexp.MustCompile(`(?i)(?:\bSET|,)\s*(\w+)\s*(?:\.\s*\S+?\s*)?\+?=`)
)

// mayWriteWithoutTrace reports whether a statement that waits for a node may go on to a write that leaves no trace on
// that node once it is hidden: it removes a label, or it changes a property of a relationship that it has already
// found. The second step of a purge would not notice such a write.
func mayWriteWithoutTrace(statement string) bool {
	isRelationship := map[string]bool{}
	for _, match := range relationshipVariable.FindAllStringSubmatch(statement, -1) {
		isRelationship[match[1]] = true
	}
	for _, changedVariable := range []*regexp.Regexp{assignedVariable, removedFromVariable} {
		for _, match := range changedVariable.FindAllStringSubmatch(statement, -1) {
			if isRelationship[match[1]] {
				return true
			}
		}
	}
	return removesLabel.MatchString(statement)
}
