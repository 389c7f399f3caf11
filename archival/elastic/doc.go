// Package elastic keeps an archive in Elasticsearch or OpenSearch. It implements the interfaces of package archival,
// and is the only package that builds a query or talks to that server. It also tells the doctor about the cluster.
//
// An archive is a set of indices under one prefix: one for each label and each relationship type; one for their
// schemas; one for all context nodes; one for deletion receipts; one for state records; and one for the access log.
// Nodes are searched through one alias and relationships through another. docs/format.md describes the documents.
//
// The layers, from the bottom:
//
//   - request.go sends one request, errors.go says which failures are temporary, and retry.go waits those out.
//     memory_pressure.go tells a busy server from a request that can never fit. server.go has all that differs between
//     versions.
//   - filter.go builds queries. search.go runs one whose answer fits one response, and scroll.go pages through a
//     larger one. Neither accepts an answer that lacks a shard. chunks.go divides a search into scrolls, and
//     lookup.go tries one response before it turns to those.
//   - setting_rules.go and mapping_rules.go say what would harm an index. creation.go applies them to the cluster's
//     templates before an index is created, and index_flaws.go to the indices that exist. safeguards.go reports and
//     corrects what they find, with the policies that ism.go asks OpenSearch for.
//   - repository.go takes, lists and deletes snapshots, which users know as backups. repository_restore.go and
//     repository_state.go bring one back.
//   - The other files implement the interfaces, and are named for what they read or write.
package elastic
