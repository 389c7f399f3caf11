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
	quiesce()
}

// copy leaves a whole copy in the archive.
func (b *bench) copy(measure bool) {
	b.warmUp()
	floor := b.floor("copy")
	b.entities, b.scroll = floor.Get("entities").Float(), floor.seconds("scroll")

	quiesce()
	first := b.coldgraph("archive")
	if b.first = first.took; first.both("written") != b.entities {
		log.Fatalf("the copy wrote %.0f entities, and the floor %.0f", first.both("written"), b.entities)
	}
	if quiesce(); !measure {
		return
	}
	again := b.coldgraph("archive")
	peer := run("scripts/tools/baselines/peer", cutoffSeconds)
	b.compare("First copy", first, "A tuned Python script with no checks", peer.seconds("copy"), 0.5)
	b.compare("The same copy again", again, "Our first copy", first.took, 0.7)
	b.note("The servers alone take %.1f s to stream the due entities, and %.1f s to index them.", floor.Get("read").Float(), floor.Get("write").Float())
}

// purge measures deleting, the nights after it, and restoring. Each side first writes to a server that has only read.
func (b *bench) purge() {
	quiesce()
	purge := b.deleteAll(b.entities, b.coldgraph("archive"))
	b.nights()
	quiesce()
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
	if purge.both("deleted") != due {
		log.Fatalf("the purge deleted %.0f of %.0f entities", purge.both("deleted"), due)
	}
	purge.took -= copyAgain.took
	return purge
}

func (b *bench) nights() {
	left := onSource("MATCH (n) WITH count(n) AS nodes MATCH ()-[r]->() RETURN nodes + count(r), nodes").Get("0").Float()
	scan := time.Duration(left * 2 * float64(time.Microsecond))
	quiesce()
	b.coldgraph("archive", "--delete", "--yes")
	b.compare("A night with nothing due", b.coldgraph("archive", "--delete", "--yes"), "2 s for each million entities left", scan, 1)

	// Each night's late arrivals take the ids that the purges have freed.
	night := 0
	arrive := func() {
		night++
		onSource(fmt.Sprintf(`MATCH (like:DATA) WITH like LIMIT %d
			CREATE (n:RAW:SCM:GIT:DATA) SET n = properties(like), n.uuid = randomUUID(), n.toolName = 'GIT', n.inSightsTime = like.inSightsTime - 150000000 + %d
			WITH collect(n) AS new MATCH (branch:GIT_BRANCH) WITH new, collect(branch) AS branches
			UNWIND range(1, size(new) - 1) AS i WITH i, new[i] AS n, new[i - 1] AS before, branches[i %% size(branches)] AS branch
			FOREACH (_ IN CASE WHEN i %% 5 < 4 THEN [1] END | CREATE (before)-[:FROM_JIRA_TO_GIT {uuid: randomUUID()}]->(n))
			FOREACH (_ IN CASE WHEN i %% 5 < 2 THEN [1] END | CREATE (branch)-[:BRANCH_HAS_COMMITS {uuid: randomUUID()}]->(n))`, b.nodes/100, night*86400))
	}
	for range 9 {
		arrive()
		b.coldgraph("archive", "--delete", "--yes")
	}
	copied := median(func() outcome {
		arrive()
		quiesce()
		defer b.coldgraph("archive", "--delete", "--yes")
		return b.coldgraph("archive")
	})
	allowed := time.Duration(2*copied.both("due")/b.entities*float64(b.first)) + scan
	b.compare("A night with 1% due, after ten purges", copied, "Twice our first copy for each entity, plus the above", allowed, 1)
}
