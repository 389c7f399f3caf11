// Package lifecycle removes data from the archive for good: a subject by an erasure, and what is old by an expiry. Both
// are called removals. An erasure that takes only some properties is a redaction.
//
// # Pipeline
//
//  1. Take the lease, and finish what earlier runs and removals have left (job.go). The archive must be whole
//     (checks.go).
//  2. Choose the versions (erase.go, expire.go), within the legal holds (holds.go). Count them by run, index and month
//     (change.go). Nothing is written up to here, and a preview ends here.
//  3. Save that choice as the journal, announce the removal in the control record, and save its Record (journal.go).
//  4. Change the archive (apply.go): lower the counts in the runs' reports, take the versions out of the receipts,
//     and delete the relationships and then the nodes. A redaction instead replaces each document (redact.go).
//  5. Clear away the copies (clear.go): have the snapshots rebuilt, have the server drop the deleted documents from
//     its disks, and take a backup.
//
// After a restore from an older backup, the erasures that it lacks go through steps 2 to 5 again (reapply.go).
//
// # Invariants
//
//   - The journal names every version before the first is touched. Each later step can be repeated, so whoever has the
//     lease next can finish a removal that was killed.
//   - Reports and receipts cease to speak of a document before it is deleted, and no node is deleted before its
//     relationships. So at no moment does a removal look like damage.
//   - A report's counts fall by exactly the documents that were found. What was lost before stays a loss.
//   - No record holds a property's value, or a hash of one. They name nodes by entity.
//   - No run begins during step 4, when the receipts no longer say which of the documents were purged.
//
// The tests are in scripts/e2e, because they need whole runs and kills.
package lifecycle
