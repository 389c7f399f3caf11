// Package copier copies entities from the source into the archive. It never writes to the source.
//
// # Pipeline
//
// An archive run copies the due nodes, and then the due relationships, each in one scan (stages.go). A few workers
// each take one window through these moves:
//
//  1. Read what is wanted in the window, and encode each entity as a format.Draft (copier.go).
//  2. For a relationship, find out which archived entity each end is. An end that the archive lacks is copied first
//     (ends.go, end_cache.go).
//  3. Compare each draft with the holder of its id (writer.go). It is then unchanged, a new version of that entity, or
//     a new entity; package identity has the rules. After a rebuilt store or an import, a new entity may also be
//     matched by its key (cross_store.go).
//  4. Create the documents that are new, and end the versions that they supersede.
//
// The context is copied in the same way, in rounds (context.go). A round takes the label sets that are known to be
// linked, and that no earlier round has read. An end with another set makes that known, for the next round. The sets
// are kept from run to run, so most runs have one round, which shares its scan with the due relationships.
//
// Last, the holders that no scan has met are looked for by their ids (deletions.go). Those that the application has
// removed get an ending, whose cause says whether ranges still show them (deleted_nodes.go, deleted_relationships.go).
// A relationship that it has only created again keeps its entity (recreated.go, twins.go).
//
// A purge that finds an entity changed or damaged has it copied again (recopy.go).
//
// # Invariants
//
//   - A document's _id follows from its bytes, so writing it again is harmless.
//   - A version is ended only after its successor is stored. If a kill comes between, the next run ends it.
//   - A relationship is written after both of its ends, and names them by entity. So an edited node costs one document,
//     and not one for each of its relationships.
//   - The cursor and the counters move together, and only past windows whose every document was acknowledged.
//   - An entity that cannot be kept exactly is not written at all. It is counted and named, and so stays in the source.
//
// # States
//
// The only state is the stage, the round and the cursor in runs.ArchiveState, and the linked sets. A run that resumes
// repeats the windows at the cursor. After a kill it has forgotten what it had confirmed, and looks for that again.
//
// Most tests are in package job, because they need a whole run.
package copier
