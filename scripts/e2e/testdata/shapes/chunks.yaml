# Documents are cut into timeless chunks, which are chained and share topics. 20 of 30 documents are old.
graph:
  - "UNWIND range(0, 49) AS i CREATE (:__Entity__:Topic {id: 'topic' + i})"
  - |
    UNWIND range(0, 29) AS d WITH d, localdatetime() - duration({days: 1096 - 37 * d}) AS t
    CREATE (x:Document {fileName: 'f' + d + '.pdf', old: d < 20, createdAt: t, updatedAt: t, status: 'Completed'})
    WITH x, d UNWIND range(0, 19) AS i MATCH (topic:Topic {id: 'topic' + ((d + i) % 50)})
    CREATE (topic)<-[:HAS_ENTITY]-(c:Chunk {id: d + '-' + i, position: i, embedding: [0.5, i]})-[:PART_OF]->(x)
    WITH x, c ORDER BY c.position WITH x, collect(c) AS chunks WITH x, chunks, chunks[0] AS first
    CREATE (x)-[:FIRST_CHUNK]->(first)
    WITH chunks UNWIND range(0, 18) AS i WITH chunks[i] AS a, chunks[i + 1] AS b CREATE (a)-[:NEXT_CHUNK]->(b)
in_use:
  - MATCH (n:Topic) RETURN n
  - "MATCH (:Document {old: false})<-[:PART_OF*0..1]-(n) RETURN n"
old:
  - "MATCH (:Document {old: true})<-[:PART_OF*0..1]-(n) RETURN n"
keys:
  Document: [fileName]
