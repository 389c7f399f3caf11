// Package copier copies entities from the source into the archive. It never writes to the source.
//
// # Pipeline
//
// An archive run copies the due nodes, and then the due relationships, each in one scan (stages.go). A few workers
// each take one window through these moves:
//
//  1. Read what is due in the window, and encode each entity as a format.Draft (copier.go).
//  2. For a relationship, find out which archived entity each end is. An end that the archive lacks is copied first;
//     unless it is due itself, it is stored as a context node (ends.go, end_cache.go).
//  3. Ask the archive which versions it has under those ids. Each draft is then unchanged, a new version of an entity,
//     or a new entity (writer.go). format.Draft.Identify has the rules. After a rebuilt store or an import, a new
//     entity may also be matched by its key (cross_store.go).
//  4. Create the documents that are new.
//
// A purge that finds an entity changed or damaged has it copied again (recopy.go).
//
// # Invariants
//
//   - A document is never replaced. Its _id follows from its bytes, so writing it again is harmless.
//   - A relationship is written after both of its ends, and names them by entity. So an edited node costs one document,
//     and not one for each of its relationships.
//   - The cursor and the counters move together, and only past windows whose every document was acknowledged.
//   - An entity that cannot be kept exactly is not written at all. It is counted and named, and so stays in the source.
//
// # States
//
// The only state is the stage and the cursor in runs.ArchiveState. A run that resumes repeats the windows at the
// cursor.
//
// The tests are in package job, because they need a whole run.
package copier
