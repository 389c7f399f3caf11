// Package purge deletes from the source what is due, once the archive is proven to hold it exactly.
//
// It deletes in two steps, because Neo4j acknowledges and then drops a write that waited for a node which was deleted.
// The first step deletes the relationships, and only hides the nodes: it replaces their labels with
// neo4jdb.HiddenLabel. A write that was waiting for such a node still lands on it. The second step waits for all such
// writers, and removes the nodes if none was changed.
//
// # Words
//
//   - A candidate is what a scan has found due: a node, or a relationship with a time of its own.
//   - A group is a candidate with all that must go with it: its dependents and their relationships. It is deleted whole
//     or not at all. A dependent is a node that takes its time from its one owner (take_along in the settings).
//   - A neighbour is a node at the other end of such a relationship. It must be in the archive, and it stays.
//   - A chunk is the candidates that are proven together. A batch is the groups in one transaction.
//   - A dense node has too many relationships for one batch, and loses them in parts.
//   - A late writer is a transaction of the application that writes to a node after the first step has hidden it.
//
// # Pipeline
//
// There are two stages, for nodes and then for the relationships that are due by their own time. In each, three
// goroutines work at once.
//
// The first scans and proves, one chunk ahead:
//
//  1. Scan the source for candidates, and cut them into chunks (chunks.go).
//  2. Read their surroundings from the source, and every document back from the archive (evidence.go).
//  3. Form the groups. Each is kept by the settings, proven, or unproven (group.go, prove.go).
//
// The second takes the first step. It alone uses the Purger's fields that change:
//
//  4. Cut the proven groups into batches, within the budget of the percentage guard (batches.go).
//  5. Save the open batch and its marker in the archive (commit.go).
//  6. In one transaction: lock, read again, and compare with the documents. Of the groups that are equal, delete the
//     relationships and hide the nodes. Write the marker. Commit, unless a writer waits (hide.go, locked_view.go).
//  7. Settle the batch: store its receipt, and count it. If the commit was not confirmed, the marker tells (settle.go).
//  8. Copy again the groups that were unproven or had changed, and go back to 2 with them (recopy.go).
//
// The third takes the second step, some batches behind:
//
//  9. Wait until every transaction that was running at a batch's commit has ended. Lock the hidden nodes, compare them
//     again, and delete them (hidden_queue.go, remove.go).
//
// A node that a late writer has changed goes back, with its group and its relationships from the archive (putback.go,
// reattach.go). If a live node has taken its key meanwhile, its changed version is archived instead (key_taken.go).
//
// A group that is locked, or that keeps changing, is postponed. The end of the stage revisits those and what was put
// back (revisit.go), and waits for the second step (finish.go). What is still hidden after that is reported, and the
// next run adopts it (adopt.go).
//
// # Invariants
//
//   - Nothing is deleted on the word of a counter or of an earlier run. Its document is fetched and its digest computed
//     anew, and it is compared with that under a lock.
//   - No transaction of the first step calls the archive while it has locks, so no writer waits for Elasticsearch.
//   - A receipt lists exactly what its transaction deleted or hid, whenever the process is killed. It is never changed.
//   - No node is deleted with DETACH, so Neo4j refuses to take a relationship that was not proven.
//
// # States
//
// A node is live, hidden, or removed; from hidden it may go back to live. A live node that lacks some relationships,
// being dense or just put back, is listed in runs.Control.Detached until it is hidden or whole again.
//
// A batch is open from move 5 to move 7. Whoever takes the lease settles one that a killed process left open.
//
// The tests are in package job, because they need a whole run. scripts/mutate shows that they can fail.
package purge
