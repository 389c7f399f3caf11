// Package snapshot keeps the requests for snapshots and their states. A snapshot is a range of the archive, served for
// a limited time by a read-only Neo4j in a container.
//
// A [Record] in the archive says what should exist. The command line, the web page and the message broker all change
// records through a [Service]. Agents, in package snapshot/agent, make an [Engine] match the records. The two sides
// share nothing but the records, so they may run in different processes, and any process may be killed at any time.
//
// # Pipeline
//
//  1. [Service.Create] checks a [Request], resolves its subjects to entities, and stores a record.
//  2. An agent with room for it claims the record, and writes a new build token into it.
//  3. The agent exports the range as CSV files (package csvexport). Meanwhile [Engine.Build] starts a container.
//  4. The engine imports the files, creates the indexes, and verifies the read-only server against the export.
//  5. The agent records the snapshot as active, and sends a [Reply] if the request came through the broker.
//  6. The container stops by itself when the snapshot expires, and an agent removes it.
//
// # States
//
//	From               To          When
//	(none), or ended   InProgress  Service.Create
//	InProgress         Active      an agent has built its container, or started it again
//	InProgress         Failed      the build failed, other programs use all ports, or it kept being cut short;
//	                               Service.Withdraw with a cause
//	Active             InProgress  its container stopped or was removed
//	any other          InProgress  Service.Rebuild
//	any other          Terminated  Service.Terminate or Service.RemoveContainer
//	InProgress         Terminated  Service.Withdraw without a cause
//	not ended          Terminated  it expired, which it can only once it has been active
//
// Failed and Terminated snapshots have ended, which frees their names. A snapshot that is InProgress waits for an
// agent, waits for room, or is being worked on; its [Claim] says which. The record of an ended snapshot is closed
// once its container is gone and its replies are sent, and agents do not read it any more.
//
// # Invariants
//
//   - A record names a subject by its entity, and never holds its key.
//   - An analyst changes only their own snapshots, which is checked in the same compare-and-set as the change.
//   - A record changes only by compare-and-set, in [RecordStore.Change].
//   - A build's token is in the record before its container or folder exists. So any container or folder of this
//     archive with another token is a stray, and can be removed.
//   - Only the task that has the claim can record the outcome of a build. An agent that was too slow, and was taken
//     over, removes what it built.
//   - A snapshot becomes Active only when its content is verified and its server is read-only.
//   - Expiry needs no coldgraph process: the container stops by itself, and the RecordStore returns an expired record
//     as Terminated. A snapshot gets no extra time for having lost its container.
//   - A reply is stored with the change that it reports, and stays in the record until it is sent. Replies to the
//     same queue keep their order, and each is sent at least once.
//
// # Adding an engine
//
//  1. Implement [Engine] in a new package beside transfer/docker. The comments on the interface state the contract of
//     each method. The engine also needs the methods Version and Close, for package app.
//  2. Leave the steps of a build to package launch, and run package enginetest on the engine.
//  3. Add it to snapshots.engine (see package config), and to openEngine in agents/app.
//  4. Give the doctor an area for it. Package doctor opens each engine itself, in examiner.go.
//  5. List the package in layers and onlyImportedBy, in scripts/architecture.
//
// Neither this package nor snapshot/agent has to change.
package snapshot
