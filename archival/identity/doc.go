// Package identity decides whether what the source has under an id is an archived entity. Neo4j gives a freed id to
// the next new entity, so an id alone proves nothing. Copy, purge, restore and import all ask here.
//
// What a purge deleted is final, and so is what the application was seen to delete: nothing later is a version of it.
// Any other node is the same while it has a label in common, and something that tells it from all others is unchanged
// (node.go):
//
//   - its whole content;
//   - a key that is really unique in the source;
//   - a distinctive property, while no more properties have changed than have stayed.
//
// Whether a key is unique and a property distinctive is asked of the source, once in a run and only if an edit makes
// that necessary (census.go). A relationship is the same while it has its type and its ends (relationship.go).
package identity
