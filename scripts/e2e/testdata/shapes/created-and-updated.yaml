# Of 20 cases that began long ago, 15 were edited yesterday.
graph:
  - |
    UNWIND range(0, 99) AS i
    WITH i, datetime() - duration({days: CASE WHEN i < 20 THEN 1096 ELSE 214 END - i}) AS t
    CREATE (:Case {id: i, createdAt: t, updatedAt: CASE WHEN i < 15 THEN datetime() - duration('P1D') ELSE t END})
in_use:
  - MATCH (n:Case) WHERE n.id < 15 OR n.id >= 20 RETURN n
old:
  - MATCH (n:Case) WHERE 15 <= n.id < 20 RETURN n
