# Questions imported from Stack Overflow, where only a question has a time, in epoch seconds. An old question goes with
# its answers and comments, which mean nothing without it. Tags, and users with newer posts, stay.
project: Neo4j's Stack Overflow example
source: neo4j-graph-examples/stackoverflow, scripts/import.cypher
graph:
  - CREATE CONSTRAINT FOR (n:Question) REQUIRE n.uuid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Answer) REQUIRE n.uuid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Comment) REQUIRE n.uuid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:User) REQUIRE n.uuid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Tag) REQUIRE n.name IS UNIQUE
  - |
    UNWIND range(0, 24) AS i
    CREATE (:Tag {name: 'tag-' + i, link: 'https://example.org/tagged/tag-' + i})
  # The import gives all removed accounts one node, whose uuid is text where the others have a number.
  - |
    UNWIND range(0, 159) AS i
    CREATE (:User {uuid: CASE i WHEN 159 THEN 'deleted' ELSE 400000 + i * 9173 END, display_name: 'user ' + i})
  # Most users ask once or twice, and twelve regulars write the answers.
  - |
    UNWIND range(0, 269) AS i
    WITH i, 1090 - i * 4 AS age, 61000000 + i * 37013 AS id, [1, 0, 1, 2, 1, 3, 1][i % 7] AS answers
    WHERE NOT 345 < age < 385
    MATCH (asker:User {uuid: CASE WHEN i % 29 = 0 THEN 'deleted' ELSE 400000 + (12 + i * 147 / 270) * 9173 END})
    CREATE (asker)-[:ASKED]->(q:Question {uuid: id, title: 'question ' + i, link: 'https://example.org/q/' + id,
      body_markdown: 'text of question ' + i, creation_date: timestamp() / 1000 - age * 86400 - i * 7919 % 86400,
      view_count: 10 + age * (1 + i % 5), answer_count: answers,
      accepted_answer_id: CASE WHEN answers > 0 AND i % 2 = 0 THEN id + 11 END})
    FOREACH (t IN [0, 1 + i % 8, 9 + i % 16][..1 + i % 3] | MERGE (tag:Tag {name: 'tag-' + t})
      CREATE (q)-[:TAGGED]->(tag))
    FOREACH (k IN range(1, answers) | MERGE (u:User {uuid: 400000 + (i + k * 5) % 12 * 9173})
      CREATE (u)-[:PROVIDED]->(:Answer {uuid: id + k * 11, title: q.title, is_accepted: k = 1 AND i % 2 = 0,
        link: 'https://example.org/a/' + (id + k * 11), body_markdown: 'answer ' + k + ' to question ' + i,
        score: i * k % 6})-[:ANSWERED]->(q))
    FOREACH (k IN range(1, [0, 2, 0, 1, 3][i % 5]) |
      MERGE (u:User {uuid: CASE k WHEN 2 THEN asker.uuid ELSE 400000 + (i + k) % 30 * 9173 END})
      CREATE (u)-[:COMMENTED]->(:Comment {uuid: id * 2 + k, link: 'https://example.org/c/' + (id * 2 + k),
        score: i % 3})-[:COMMENTED_ON]->(q))
in_use:
  - MATCH (n:Tag) RETURN n
  - |
    MATCH (q:Question)<-[:ANSWERED|COMMENTED_ON*0..1]-(n)
    WHERE q.creation_date > (datetime() - duration('P1Y')).epochSeconds RETURN n
  - |
    MATCH (q:Question)<-[:ANSWERED|COMMENTED_ON*0..1]-()<--(n:User)
    WHERE q.creation_date > (datetime() - duration('P1Y')).epochSeconds RETURN DISTINCT n
old:
  - MATCH (q:Question) WHERE q.creation_date < (datetime() - duration('P1Y')).epochSeconds RETURN q
  - |
    MATCH (q:Question)<-[:ANSWERED|COMMENTED_ON]-(n)
    WHERE q.creation_date < (datetime() - duration('P1Y')).epochSeconds RETURN n
keys:
  Question: [uuid, link]
  Answer: [uuid, link]
  Comment: [uuid, link]
  User: [uuid]
  Tag: [name, link]
