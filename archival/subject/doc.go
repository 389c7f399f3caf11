// Package subject finds one node in an archive, and what belongs to it in all years. Exports, snapshots, erasures and
// legal holds all choose their nodes through it. docs/subjects.md says what users can rely on.
//
// # Pipeline
//
//  1. [ParseKeys] and [ParsePaths] read what a person typed.
//  2. [Resolve] turns that into a [Selection]. It refuses an unknown type, and finds the entities of
//     which any version has a key (match.go).
//  3. [Walk] follows each path, one step at a time. A step reads the relationships of one type at the nodes that the
//     step before it reached (links.go), and notes each way to each node.
//  4. [Trails.Within] keeps the ways that count, for all years or for a range. [Reach] is steps 3 and 4 for all years.
//
// # When a path holds
//
// A due relationship is history, and holds unless it was withdrawn. A relationship of the context holds only for the
// runs that saw it. So each stretch of such relationships must have been whole at one run:
//
//   - at the run that first archived the due relationship which follows the stretch;
//   - where none follows, at the run that first archived the one before it;
//   - on a path without any, at some run.
//
// Each beginning of a path counts as a path too.
//
// # Invariants
//
//   - Only a [Key] holds the value that was typed, and it does not print or marshal it. No error or warning repeats it.
//   - A step never reads the relationships of another type, or of a node that the path has not reached.
//   - A damaged relationship on a path fails the walk, since it might lead to more.
package subject
