// Package purge deletes from the source what is due, once the archive is proven to hold it exactly.
//
// It deletes in two steps, because Neo4j acknowledges and then drops a write that waited for a node which was deleted.
// The first step, hide, deletes the relationships and replaces the labels of the nodes with neo4jdb.HiddenLabel. A
// write that was waiting for such a node still lands on it. The second step, remove, waits for all such writers, and
// deletes the nodes if none was changed. Reports count a node as deleted from the moment it is hidden.
//
// A relationship cannot be hidden. So before a commit, package neo4jdb gives way to any writer that waits
// (give_way.go), and while a commit is held up it ends the writers whose writes would be dropped (watcher.go). A write
// to a relationship in the last milliseconds of a commit can still be lost; docs/purge.md tells users so.
//
// # Words
//
//   - A candidate is what a scan has found due: a node, a relationship with a time of its own, or a part of the
//     relationships of a dense node.
//   - A group is a candidate with all that must go with it: its dependents and their relationships. It is deleted whole
//     or not at all. A dependent is a node that takes its time from its one owner (take_along in the settings).
//   - A neighbour is a node at the other end of such a relationship. It must be in the archive. This group does not
//     delete it, though another may.
//   - A group is proven once the archive has returned an intact document for each of its parts. Whether those equal the
//     source is checked later, under the lock.
//   - A chunk is the candidates that are proven together. A batch is the groups in one transaction. The setting
//     batch_size limits both.
//   - A dense node has more than MaxBatchRelationships. They are proven in parts, and then deleted in parts. A run can
//     stop after any part (dense_node_proof.go, dense_node.go).
//   - A late writer is a transaction of the application that writes to a node after it was hidden.
//
// # Pipeline
//
// There are two stages, for nodes and then for the relationships that are due by their own time. In each, up to three
// goroutines work at once.
//
// The scanning goroutine is one chunk ahead:
//
//  1. Scan the source for candidates, and cut them into chunks (chunks.go).
//  2. Read their surroundings from the source, and every document back from the archive (evidence.go).
//  3. Form the groups. Each is kept by the settings, proven, or unproven (group.go, prove.go).
//
// The deleting goroutine takes the first step:
//
//  4. Cut the proven groups into batches, within the budget of the percentage guard (batches.go).
//  5. Save the open batch and its marker in the archive (commit.go).
//  6. In one transaction: lock, read again, and compare with the documents. Of the groups that are equal, delete the
//     relationships and hide the nodes. Write the marker. Commit, unless a writer waits (hide.go, locked_view.go).
//  7. Settle the batch: store its receipt, and count it. If the commit was not confirmed, the marker tells (settle.go).
//  8. Copy again the groups that were unproven or had changed, and go back to 2 with them (recopy.go).
//
// Before each chunk, it starts a pass of the second step in a goroutine of its own. Until a pass has ended, only the
// pass may change the queued batches that it was given. All else in the Purger belongs to the deleting goroutine.
//
//  9. Take each batch for which all transactions that were running at its commit have ended. Lock its hidden nodes,
//     compare them again, and delete them (hidden_queue.go, remove.go).
//
// If a pass finds that a late writer has changed a node, the deleting goroutine puts it back, with its group and its
// relationships from the archive (putback.go, reattach.go). If a live node has taken its key meanwhile, its changed
// version is archived instead, and it is hidden again in a new batch (key_taken.go).
//
// A group that is locked, keeps changing or stays unproven is postponed, up to maxPostponed of them. The end of the
// stage revisits those and what was put back (revisit.go), and waits for the second step (finish.go). What is still
// hidden after that is reported, and the next run adopts it (adopt.go).
//
// # Invariants
//
//   - Nothing is deleted on the word of a counter or of an earlier run. Its document is fetched and its digest computed
//     anew, and it is compared with that under a lock.
//   - With a backup repository, a group is proven only by documents that a finished backup holds. What the purge writes
//     itself, when it copies again or puts back, is in none, and so waits for the next run (backed_up.go).
//   - Neither step calls the archive while it has locks, so no writer waits for Elasticsearch. Only a put-back does,
//     to save the new ids of its relationships before their commit.
//   - A receipt lists exactly what its transaction deleted or hid, whenever the process is killed. Only an erasure,
//     an expiry or the upgrade from format 1 changes it.
//   - No node is deleted with DETACH, so Neo4j refuses to take a relationship that was not proven.
//
// # States
//
// A node is live, hidden, or removed; from hidden it may go back to live. A live node that lacks some relationships,
// being dense or just put back, is listed in runs.Control.Detached until it is hidden or whole again.
//
// A batch is open from item 5 of the pipeline to item 7. If a killed process leaves one open, the next archive run or
// restore settles it before its own work (package reconcile).
//
// The tests are in package job, because they need a whole run. scripts/mutate shows that they can fail.
package purge
