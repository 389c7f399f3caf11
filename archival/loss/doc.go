// Package loss tells which documents the runs have recorded and the archive no longer has, and what became of each such
// loss. Verification, the reading of ranges, removals and the pruning of backups all ask it.
//
// # Pipeline
//
//  1. Each run's report counts its documents by index and month. Count them again in the archive (compare.go).
//  2. Give each shortfall its causes (explain.go). A part of it may have been written off earlier, and a later run may
//     have copied a part again (mended.go). What is left is open.
//  3. At the end of a run, and when the user accepts a loss, store all that is not open (record.go).
//
// An archive that has come back from an older backup also lacks the reports of the later runs. What those had written
// is stored as a loss during the restore (older_backup.go).
//
// # Cost
//
// While no loss is open, the record also has a baseline: how many documents the runs before some run have in the
// archive. If one count still gives that number, [Assess] takes the stored losses for those runs, and looks only at
// later ones. Otherwise it looks at every run, as [Inspect] always does.
//
// # Invariants
//
//   - Only the owner of the lease writes the record. A reader needs none, and comes to the same result without it,
//     except for what the user has accepted.
//   - A write-off covers no more than its own counts. A further loss from the same run and index is open.
//   - What a purge has deleted from the source never counts as copied again, nor does the context that it had.
package loss
