// Package rangeread reads a time range out of an archive as a consistent graph. Exports, snapshots and restores are
// all built from it.
//
// [Request.Parse] turns what a person typed into a [Query]. [Check] refuses a query that selects nothing, and warns of
// what it lacks ([PartialWarnings]). [Estimate] foresees its size, and [ReadCoverage] says what the whole archive
// holds. [Read] passes the range to a [Sink].
// [Deletion.Read] passes what one run deleted from Neo4j. It takes the versions that the run's receipts list, in place
// of the searches of steps 2 to 4 below, and fails if one is missing.
//
// docs/concepts.md says what a range holds. The archive keeps every version of an entity, and a version after the first
// is called a revision.
//
// # Pipeline
//
//  1. Open (scope.go). Find the run as of which the range shows its context (moment.go). Make all that was written
//     visible. Fail if an index is red, or if documents are gone that the range may need and the user has not accepted
//     that (losses.go).
//  2. Read the selected nodes (nodes.go). First note which nodes of the range have several versions. Then stream all
//     the others, which is nearly everything. Last, for the revised nodes, look up all their headers, choose a version,
//     and fetch it (choices.go).
//  3. Stream the context nodes, and then the relationships between them (context.go). A range that predates the whole
//     context does this after step 5.
//  4. Read the due relationships (relationships.go). First note the newest revision of each, and what late data touches
//     (late.go). Then stream them, skipping older versions. One whose ends the sink has already is emitted at once. The
//     others are pending.
//  5. Read the neighbours (neighbours.go), whenever a batch of pending relationships is full, and once more at the
//     end. Choose a version for each unknown end, drop the relationships that are left out, emit the neighbours that
//     the rest need, and then emit those relationships.
//  6. Look for losses again, since what is deleted meanwhile drops out of searches without an error.
//
// The streams run on several workers. Step 5 runs on the worker that filled the batch, one batch at a time, while the
// others go on. How a stream is cut into chunks, and retried, is up to [archival.RangeScanner].
//
// # Subjects
//
// A query with subjects passes through [Query.Resolve] first (subject_query.go). In place of steps 2 to 5, the reader
// has package subject walk the paths and keeps those that end in the range (subject_nodes.go), chooses among the
// relationships of the nodes on them (subject_links.go), and then fetches what it has chosen (subject_emit.go). It
// holds the headers of all that in memory, and reads no relationship of a node that is only a neighbour.
//
// # States of a node
//
// The reader keeps one word, a slot, for each node that it has met (slot.go).
//
//	unknown    it has no slot
//	chosen     it has a role, and no id: a neighbour that no kept relationship has needed so far
//	numbered   it has its id, and is on its way to the sink
//	emitted    the sink has it, so relationships may name it
//
// A neighbour passes through these in order, and may stay chosen. A node of step 2 or 3 is marked emitted as soon
// as it is numbered, because no relationship is read until the sink has returned for all of them.
//
// # Invariants
//
//   - Each entity is emitted once, although searches overlap and a retry repeats pages. The slots ensure that for
//     nodes, and a set of those already seen for relationships.
//   - Node ids run from 0 without gaps, and a relationship is emitted only after both of its ends.
//   - Every version that is emitted matches its digest. If one that the range needs is damaged or missing, Read
//     fails: an older version never stands in for it. Damage to a version that is superseded does no harm.
//   - Memory grows by a few words for each entity. Content is held only for the pages in hand and for the pending
//     relationships.
//
// The reader takes no lease and no point-in-time view, so what a run finds due meanwhile may or may not be in the
// range. The context does not change under it, since later runs only add versions and endings with later numbers.
package rangeread
