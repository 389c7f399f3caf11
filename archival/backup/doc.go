// Package backup keeps copies of the whole archive in one of Elasticsearch's snapshot repositories, and brings one
// back. It writes to no storage itself.
//
// # Taking backups
//
// A [Keeper] takes, lists and prunes the backups of one archive. Only the owner of the lease takes one, and writes
// nothing meanwhile, so all indices of a backup are of the same moment.
//
//  1. Check that the repository is writable, and that its backups are of this very archive (check.go).
//  2. Note in the archive that a backup is owed (record.go).
//  3. Start the backup, and wait for its end. Only one with every shard counts (take.go).
//  4. Note what it holds, so that a run which changes nothing needs no further one.
//  5. Delete the backups that are older than backup.keep_for (prune.go).
//
// A purge works through a [Cover], which knows what was written since the last backup (cover.go).
//
// # Bringing one back
//
// A [Restore] never replaces the state index, in which running agents and the page keep their records. It takes the
// lease there as any run does, and notes each stage in the control record, so the same command resumes after a kill.
//
//  1. Refuse unless the archive is empty. Close it to readers and writers (restore_begin.go).
//  2. Restore the other indices. Read the backup's state index under a temporary name, and copy its records into the
//     live one. The control record comes last, and keeps this process's lease (restore_indices.go).
//  3. If the backup is not the newest, let Reapply do again what the newest has erased or put on hold. Record as a loss
//     what later runs have copied and purged.
//  4. Open the archive. Settle with the source what was purged after the backup, and verify (restore.go).
//
// # Invariants
//
//   - A purge deletes an entity only if a finished backup holds the very document that it was compared with.
//   - Only backups whose names [names] gives to this archive are ever deleted, and never the newest finished one.
//   - An archive that was begun anew under the prefix of a lost one neither adds to that one's backups nor prunes them.
//   - No backup is deleted while the archive lacks documents, since an old one may be what still has them.
//   - Nothing but the restore reads or writes an archive that is half restored.
//
// The tests are in packages job and e2e, because they need whole runs.
package backup
