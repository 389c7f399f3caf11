# Chats with a language model: a session points at its last message only, and the messages, which have no key, form a
# chain. A chat whose last message is a year old goes as a whole. An old session that was taken up again stays.
project: Neo4j GraphRAG for Python, message history
source: neo4j/neo4j-graphrag-python, src/neo4j_graphrag/message_history.py
graph:
  # Most chats last minutes, some have no message, and every eleventh got two more messages in the last weeks.
  - |
    UNWIND range(0, 149) AS i
    WITH i, 1090 - i * 7 AS age WHERE NOT 345 < age < 385
    CREATE (s:Session {id: toString(10000000 + i * 48271) + '-7a1c-4e2b-9d3f-' + toString(100000000000 + i * 104729),
      createdAt: datetime() - duration({days: age, seconds: i * 7919 % 86400})})
    WITH i, s, [2, 4, 2, 8, 6, 0, 4, 12][i % 8] AS length
    UNWIND range(0, length + CASE WHEN i % 11 = 0 THEN 1 ELSE -1 END) AS k
    CREATE (m:Message {role: ['user', 'assistant'][k % 2],
      content: CASE WHEN k % 6 = 2 THEN 'go on' ELSE 'message ' + k + ' of chat ' + i END,
      createdAt: CASE WHEN k < length THEN s.createdAt ELSE datetime() - duration({days: 1 + i % 30}) END
        + duration({seconds: 5 + k * 40})})
    WITH s, m ORDER BY m.createdAt
    WITH s, collect(m) AS chain
    FOREACH (m IN chain[-1..] | CREATE (s)-[:LAST_MESSAGE]->(m))
    WITH chain UNWIND range(1, size(chain) - 1) AS k
    WITH chain[k - 1] AS a, chain[k] AS b
    CREATE (a)-[:NEXT]->(b)
in_use:
  - MATCH (n:Session|Message) WHERE n.createdAt > datetime() - duration('P1Y') RETURN n
  - MATCH (n)-[:LAST_MESSAGE|NEXT]->(m) WHERE m.createdAt > datetime() - duration('P1Y') RETURN n
old:
  # The early messages of a chat that was taken up again are in neither list.
  - |
    WITH datetime() - duration('P1Y') AS cutoff
    MATCH (n:Session) WHERE n.createdAt < cutoff AND NOT EXISTS { (n)-->(m) WHERE m.createdAt > cutoff } RETURN n
  - |
    MATCH (:Session)-[:LAST_MESSAGE]->(final)<-[:NEXT*0..]-(n) WHERE final.createdAt < datetime() - duration('P1Y')
    RETURN n
keys:
  Session: [id]
