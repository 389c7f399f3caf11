package main

import (
	"fmt"
	"log"
	"time"
)

// warmUp has the servers compile what a copy uses, and begins an empty archive.
func (b *bench) warmUp() {
	log.Print("warming the servers")
	b.newArchive()
	b.coldgraph("archive")
	b.newArchive()
	awaitMerges()
}

// copy leaves a whole copy in the archive.
func (b *bench) copy(measure bool) {
	b.warmUp()
	floor := b.floor("copy")
	b.entities = floor.Get("entities").Float()
	b.scroll = floor.seconds("scroll")

	awaitMerges()
	first := b.coldgraph("archive")
	b.firstCopy = first.took
	if first.total("written") != b.entities {
		log.Fatalf("the copy wrote %.0f entities, and the floor %.0f", first.total("written"), b.entities)
	}
	awaitMerges()
	if !measure {
		return
	}
	again := b.coldgraph("archive")
	peer := run("scripts/tools/baselines/peer", cutoffSeconds)
	b.compare("First copy", first, "A tuned Python script with no checks", peer.seconds("copy"), 0.5)
	b.compare("The same copy again", again, "Our first copy", first.took, 0.35)
	b.note("The servers alone take %.1f s to stream the due entities, and %.1f s to index them.",
		floor.Get("read").Float(), floor.Get("write").Float())
}

// purge measures deleting, the nightly runs after it, and restoring. For coldgraph and for the baseline alike, the
// delete is the first write to a server that has so far only been read.
func (b *bench) purge() {
	awaitMerges()
	purge := b.deleteAll(b.entities, b.coldgraph("archive"))
	b.nights()
	awaitMerges()
	restore := b.coldgraph("restore", "--run", purge.Get("run").Str, "--yes")

	b.fill(b.nodes)
	b.floor("copy")
	floor := b.floor("restore")
	b.compare("Purge", purge, "Cypher's batched `DETACH DELETE`", floor.seconds("delete"), 2)
	b.compare("Restore", restore, "A plain batched `UNWIND … CREATE`", floor.seconds("restore"), 1.5)
}

// deleteAll times a purge: `archive --delete`, less the copy with which that begins.
func (b *bench) deleteAll(due float64, copyAgain outcome) outcome {
	purge := b.coldgraph("archive", "--delete", "--yes")
	if purge.total("deleted") != due {
		log.Fatalf("the purge deleted %.0f of %.0f entities", purge.total("deleted"), due)
	}
	purge.took -= copyAgain.took
	return purge
}

// nights measures a nightly run with nothing due, and one with 1% due.
func (b *bench) nights() {
	const countEntities = "MATCH (n) WITH count(n) AS nodes MATCH ()-[r]->() RETURN nodes + count(r), nodes"
	left := onSource(countEntities).Get("0").Float()
	scan := time.Duration(left * 2 * float64(time.Microsecond))
	purge := func() outcome { return b.coldgraph("archive", "--delete", "--yes") }
	awaitMerges()
	purge()
	b.compare("A night with nothing due", purge(), "2 s for each million entities left", scan, 1)

	night := 0
	for range 9 {
		night++
		b.addLateArrivals(night)
		purge()
	}
	copied := median(func() outcome {
		night++
		b.addLateArrivals(night)
		awaitMerges()
		copied := b.coldgraph("archive")
		purge()
		return copied
	})
	allowed := time.Duration(2*copied.total("due")/b.entities*float64(b.firstCopy)) + scan
	b.compare("A night with 1% due, after ten purges", copied,
		"Twice our first copy for each entity, plus the above", allowed, 1)
}

// addLateArrivals adds 1% more nodes that are already due. They take the ids that the purges have freed.
func (b *bench) addLateArrivals(night int) {
	const secondsPerDay = 86400
	const create = `MATCH (like:DATA) WITH like LIMIT %d
		CREATE (n:RAW:SCM:GIT:DATA) SET n = properties(like), n.uuid = randomUUID(), n.toolName = 'GIT',
			n.inSightsTime = like.inSightsTime - 150000000 + %d
		WITH collect(n) AS new MATCH (branch:GIT_BRANCH) WITH new, collect(branch) AS branches
		UNWIND range(1, size(new) - 1) AS i
		WITH i, new[i] AS n, new[i - 1] AS before, branches[i %% size(branches)] AS branch
		FOREACH (_ IN CASE WHEN i %% 5 < 4 THEN [1] END |
			CREATE (before)-[:FROM_JIRA_TO_GIT {uuid: randomUUID()}]->(n))
		FOREACH (_ IN CASE WHEN i %% 5 < 2 THEN [1] END |
			CREATE (branch)-[:BRANCH_HAS_COMMITS {uuid: randomUUID()}]->(n))`
	onSource(fmt.Sprintf(create, b.nodes/100, night*secondsPerDay))
}
