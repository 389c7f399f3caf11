// Package restore puts archived entities back: into the source ([Job]), or into an empty database ([Load]).
//
// Both read a [Selection] through package rangeread, which numbers the nodes from 0. Such a number is called a node's
// position here, to tell it from its Neo4j id. Both write through the same batch writer (batch_writer.go).
//
// # Pipeline of a Job
//
// The job takes the lease, reconciles archive and source, and finishes what a purge has left hidden, since a hidden
// node that went back later would be there twice (job.go). Then, a few pages at once, and a relationship only after its
// ends:
//
//  1. Replace each version by its entity's newest, and ask the receipts whether that was purged (history.go).
//  2. Look for the entity in the source, unless it is a purged node: by id, by key, or as an equal relationship between
//     the same two nodes (find_nodes.go, find_relationships.go). One that is found is left as it is.
//  3. One that is not found, and was neither purged nor imported, was deleted by the application. It stays away.
//  4. Create the rest (nodes.go, relationships.go). A neighbour is created only when a relationship needs it.
//  5. For each transaction: save the new ids and a marker in the control record, commit, and then store a new version
//     of each entity under its new id (commit.go).
//
// At the end the run is protected, so that the next purge does not take it all out again (protection.go).
//
// # Invariants
//
//   - Nothing that is live is changed or deleted.
//   - The archive never names an id that was not committed. Neo4j could give that id to a stranger, which would then
//     pass for an edit.
//   - A restore keeps no cursor. What to create follows from the receipts and from the source, so the same job can be
//     repeated after any failure, and adds only what still lacks.
//   - A relationship is attached only to the very nodes that it had. In doubt it is reported as a conflict.
//
// # States
//
// An entity ends as restored, live, deleted by the application, or in conflict; runs.RestoreReport counts each. A node
// also has a nodeState, for its relationships. A batch is open from the saving of its ids until its versions are
// stored. Package reconcile settles one that a killed process has left open.
//
// # A Load
//
// A Load takes no lease and writes nothing to the archive. It recognises a load that was cut short by its content, and
// compares the whole database with a checksum at the end (load.go, load_passes.go).
//
// The tests are in scripts/e2e, because they need whole runs and kills.
package restore
