# Episodes mention entities, and facts are relationships between those. A fact holds until it has expired_at.
graph:
  - |
    UNWIND range(0, 299) AS i
    CREATE (:Entity {uuid: 'n' + i, name: 'thing ' + i, created_at: datetime() - duration({days: 1096 - 3 * i})})
  - |
    UNWIND range(0, 359) AS i WITH i, datetime() - duration({days: 1096 - 3 * i}) AS t
    CREATE (e:Episodic {uuid: 'e' + i, content: 'text', created_at: t, valid_at: t})
    WITH e, i, t, CASE WHEN i % 5 = 0 THEN t + duration('P20D') END AS expired
    MATCH (a:Entity {uuid: 'n' + (i % 300)}), (b:Entity {uuid: 'n' + (i % 2 * (i % 300) / 2)}) WHERE a <> b
    CREATE (e)-[:MENTIONS {created_at: t}]->(a), (e)-[:MENTIONS {created_at: t}]->(b),
      (b)-[:RELATES_TO {uuid: 'f' + i, created_at: t, valid_at: t, expired_at: expired, invalid_at: expired}]->(a)
in_use:
  - MATCH (n:Entity) RETURN n
  - MATCH ()-[r:RELATES_TO]->() WHERE r.expired_at IS NULL OR r.expired_at > datetime() - duration('P364D') RETURN r
old:
  - MATCH ()-[r:RELATES_TO]->() WHERE r.expired_at < datetime() - duration('P367D') RETURN r
