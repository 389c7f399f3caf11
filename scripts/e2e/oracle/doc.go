// Package oracle plays an application on a real Neo4j, and says what an archive of that source must hold. It imports
// nothing of the product: its answers follow from the graph as it was at each run, and from the manual.
//
// A Model knows each node and relationship by a serial that is never written to Neo4j. So it can tell equal nodes
// apart, and a new node from the purged one whose id it took.
//
//	rules.go           the settings of a round, and what they make of each entity: timed, due or context
//	model.go           the entities, and the writes that keep Neo4j and the model in step
//	generator.go       the graph: what it begins with, and the events of each day
//	application.go     the edits, moves and deletions
//	runs.go            what a copy sees, a purge deletes and a restore brings back
//	ranges.go          what a range holds
//	subjects.go        what a subject's path reaches
//	subject_export.go  what the export of a subject holds
//	erasure.go         what an erasure or a redaction takes
//	expiry.go          what an expiry takes, and what later runs make of data that old
//	holds.go           what a legal hold covers
//	traces.go          the values that must be in no document
//	totals.go          the counts and sums of a graph
//	graph.go           a graph without ids, read from Neo4j or from an export
//	compare.go         how two such graphs differ
package oracle
