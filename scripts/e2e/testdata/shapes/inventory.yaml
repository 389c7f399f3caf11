# A job sets firstseen once, in milliseconds, and lastupdated at each sync, in seconds. 50 of 200 machines are gone.
graph:
  - |
    WITH timestamp() - 1826 * 86400000 AS began, timestamp() / 1000 - 86400 AS synced
    CREATE (a:Tenant {id: 't1', firstseen: began, lastupdated: synced})
    WITH * UNWIND range(0, 199) AS i
    WITH a, i, began + i * 432000000 AS f, CASE WHEN i % 4 = 0 THEN synced - 680 * 86400 ELSE synced END AS u
    CREATE (a)-[:RESOURCE {firstseen: f, lastupdated: u}]->(m:Machine {id: 'm' + i, firstseen: f, lastupdated: u}),
      (m)<-[:ATTACHED_TO {firstseen: f, lastupdated: u}]-(d:Disk {id: 'd' + i, firstseen: f, lastupdated: u}),
      (a)-[:RESOURCE {firstseen: f, lastupdated: u}]->(d)
in_use:
  - MATCH (n) WHERE n.lastupdated > timestamp() / 1000 - 9 * 86400 RETURN n
old:
  - MATCH (n) WHERE n.lastupdated < timestamp() / 1000 - 9 * 86400 RETURN n
