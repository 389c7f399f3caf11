# The history of a Git repository, where every node is labelled Git and times are both epoch milliseconds and text. Old
# commits go with their changes, and so do files that were deleted long ago. A file that still exists stays, however
# long nobody has touched it.
project: jQAssistant Git plugin
source: kontext-e/jqassistant-git-plugin, src/main/java/de/kontext_e/jqassistant/plugin/git/store/descriptor
graph:
  - CREATE INDEX FOR (n:File) ON (n.relativePath)
  - CREATE INDEX FOR (n:Author) ON (n.identString)
  - |
    CREATE (repo:Git:Repository:File {name: 'project', fileName: '/project/.git'})
    WITH repo UNWIND range(0, 11) AS i
    CREATE (repo)-[:HAS_AUTHOR]->(:Git:Person:Author {name: 'user ' + i, email: 'user' + i + '@example.org',
      identString: 'user ' + i + ' <user' + i + '@example.org>'})
  # Commits touch files of their own period, and every other one touches one of six files that are always changing.
  - |
    MATCH (repo:Repository)
    UNWIND range(0, 269) AS i
    WITH repo, i, 1085 - i * 4 AS age WHERE NOT 345 < age < 385
    MATCH (a:Author {name: 'user ' + CASE WHEN i % 3 = 0 THEN 0 ELSE 1 + i / 30 + i % 3 END})
    WITH *, datetime({epochSeconds: timestamp() / 1000 - age * 86400 - i * 7919 % 86400}) AS at
    CREATE (repo)-[:HAS_COMMIT]->(c:Git:Commit {author: a.identString, committer: a.identString,
      sha: left(reduce(s = '', k IN [3, 5, 7, 11] | s + (i * k + 17) * 2654435761 % 9999999967 + 'abc'), 40),
      message: 'commit ' + i + '\n', shortMessage: 'commit ' + i, encoding: 'UTF-8', epoch: at.epochMillis,
      date: toString(date(at)), time: substring(toString(at), 11, 8) + ' +0000'})<-[:COMMITTED]-(a)
    WITH repo, i, c
    UNWIND [6 + i / 3] + CASE WHEN i % 2 = 0 THEN [i / 2 % 6] ELSE [] END
      + CASE WHEN i % 5 = 0 AND i > 20 THEN [6 + i / 6] ELSE [] END AS f
    MERGE (file:Git:File {relativePath: 'src/file' + f + '.txt'})
    MERGE (repo)-[:HAS_FILE]->(file)
    CREATE (c)-[:CONTAINS_CHANGE]->(:Git:Change)-[:MODIFIES]->(file)
  # A file's first change creates it. For a third of the files, the last one deletes it.
  - |
    MATCH (c:Commit)-->(change:Change)-[:MODIFIES]->(file) WITH * ORDER BY c.epoch
    WITH file, collect({change: change, epoch: c.epoch, text: c.date + ' ' + c.time}) AS steps,
      toInteger(split(substring(file.relativePath, 8), '.')[0]) AS f
    WITH file, steps, head(steps) AS first, CASE WHEN f > 5 AND f % 3 = 0 AND size(steps) > 1 THEN 1 ELSE 0 END AS gone
    FOREACH (change IN [first.change] |
      SET change:Create, change.modificationKind = 'A', file.createdAt = first.text, file.createdAtEpoch = first.epoch
      CREATE (change)-[:CREATES {createdAt: first.text, createdAtEpoch: first.epoch}]->(file))
    FOREACH (step IN steps[1..size(steps) - gone] | FOREACH (change IN [step.change] |
      SET change:Update, change.modificationKind = 'M', file.lastModificationAt = step.text,
        file.lastModificationAtEpoch = step.epoch
      CREATE (change)-[:UPDATES {modifiedAt: step.text, modifiedAtEpoch: step.epoch}]->(file)))
    FOREACH (step IN steps[size(steps) - gone..] | FOREACH (change IN [step.change] |
      SET change:Delete, change.modificationKind = 'D', file.deletedAt = step.text, file.deletedAtEpoch = step.epoch
      CREATE (change)-[:DELETES {deletedAt: step.text, deletedAtEpoch: step.epoch}]->(file)))
  - |
    MATCH (repo:Repository)-[:HAS_COMMIT]->(c) WITH repo, c ORDER BY c.epoch
    WITH repo, collect(c) AS commits
    FOREACH (tip IN commits[-1..] |
      CREATE (tip)<-[:HAS_HEAD]-(repo)-[:HAS_BRANCH]->(:Git:Branch {name: 'heads/main'})-[:HAS_HEAD]->(tip))
    WITH repo, commits UNWIND range(1, size(commits) - 1) AS i
    WITH repo, i, commits[i] AS c, commits[i - 1] AS parent
    CREATE (c)-[:HAS_PARENT]->(parent)
    WITH * WHERE i % 40 = 0
    CREATE (repo)-[:HAS_TAG]->(:Git:Tag {label: 'v1.' + i / 40})-[:ON_COMMIT]->(c)
in_use:
  - MATCH (n:Repository|Branch) RETURN n
  - MATCH (n:File) WHERE n.deletedAt IS NULL RETURN n
  - MATCH (n:File) WHERE n.deletedAtEpoch > (datetime() - duration('P1Y')).epochMillis RETURN n
  - |
    MATCH (c:Commit)-[:CONTAINS_CHANGE|COMMITTED*0..1]-(n)
    WHERE c.epoch > (datetime() - duration('P1Y')).epochMillis RETURN DISTINCT n
old:
  # Tagged commits are in neither list, nor are the changes to a file that has a newer time. A commit stays with all of
  # its changes while one of them leads to a file that was deleted lately.
  - |
    WITH (datetime() - duration('P1Y')).epochMillis AS cutoff
    MATCH (c:Commit)-[:CONTAINS_CHANGE*0..1]->(n)
    WHERE c.epoch < cutoff AND NOT EXISTS { (c)--(:Tag) } AND NOT EXISTS { (c)--(m:Commit) WHERE m.epoch > cutoff }
      AND NOT EXISTS { (c)-->(:Change)-->(f:File) WHERE f.deletedAtEpoch > cutoff }
      AND NOT EXISTS { (n)-->(f:File) WHERE coalesce(f.deletedAtEpoch, f.lastModificationAtEpoch) > cutoff }
    RETURN n
  - MATCH (n:File) WHERE n.deletedAtEpoch < (datetime() - duration('P1Y')).epochMillis RETURN n
keys:
  Commit: [sha]
  Author: [identString, email]
