// Package neo4jdb reads and writes Neo4j databases. It alone uses the driver, and all Cypher is here.
//
// Its main types are:
//   - Database, a connection to one database. It has the reads that need no rules, and manages indexes.
//   - Selection, a Database seen through the rules of one run. It reads entities together with their EntityTime.
//   - Cutter, which cuts a scan into windows. Relationships are found through their start nodes, never by counting
//     through their own ids.
//   - Writer, which creates nodes and relationships within one transaction.
//   - Transaction, one transaction of a purge. It locks, hides and deletes, and gives way to applications. A watcher
//     observes it from another connection, through SHOW TRANSACTIONS.
//
// A failure of the server or of the connection is an *Error, whose Failure says what the caller can do about it. Reads
// that take a visit function do not retry, since they may have visited some rows already: call them within Retry.
//
// In the statements, n is a node, r a relationship, a and b its start and end, and e an entity of either kind.
package neo4jdb
