// Package app builds coldgraph's parts from the settings. It is where the adapters are chosen and connected, so the
// commands need not know that the archive is Elasticsearch, or which engine runs the snapshots.
//
// What a command that ends by itself needs:
//
//   - OpenArchive, OpenSource and Connect reach the servers, and Servers builds the jobs that use both.
//   - OpenSnapshots gives the snapshot service. The engine that runs snapshots is chosen in openEngine.
//
// A Daemon runs what keeps running: the archival agent, the transfer agent, the web page, or all three.
package app
