// Package upgrade mends, once, what format 1 got wrong about which entity is which.
//
// Format 1 let a node that took a purged node's id pass for it if their contents or keys were equal. It stored the
// newcomer as a new version, or stored nothing at all. And it began a new entity whenever a node was edited that had no
// key, or whose first key changed. Relationships followed their ends in both.
//
// # Pipeline
//
// Three passes go over the archive in windows of Neo4j ids (upgrade.go). Each window's headers and receipts are read
// into lineages, one for each entity (window.go).
//
//  1. Part the relationships, so that each purge of one has a document of its own.
//  2. Part the nodes, and then join them. Their relationships get the ends that they really had (ends.go).
//  3. Join the relationships whose ends have become the same.
//
// To part, a lineage is retraced step by step. A step that follows a purge under the same id, and that no restore or
// put-back explains, is a comeback (steps.go). A relationship that names a purged node, and was written later, shows a
// comeback that left no document (unstored.go). A comeback begins an entity, unless it is equal in content and time
// under a true key (found_again.go, part.go). To join, identity.Judge compares each unpurged version with the next
// under its id (join.go).
//
// Both give changes. Those are saved in a journal, and then made (journal.go, apply.go). A window is read again until
// it gives none. At the end, the reports of the runs count the documents that were added (finish.go).
//
// # Invariants
//
//   - No document is deleted, and no content changes. A version keeps its _id and its run.
//   - A change can be made again after any part of it, with the same result. So a kill loses nothing.
//   - Between two journals, every receipt and every relationship names a document that exists.
//   - From the first change to the end, readers fail with runs.ErrUpgrading.
//   - A damaged document is never rewritten, and its entity is left as it is.
//   - Memory is bounded by a window, which holds more than windowSize versions only if one id has that many.
//
// The tests are in scripts/e2e, because they need whole runs, kills, and archives that format 1 wrote.
package upgrade
