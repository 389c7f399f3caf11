# An order process for process mining: events with a native timestamp, tied to timeless entities and chained by
# directly-follows relationships. The events of orders that ended over a year ago can go. Entities that have newer
# events stay, as does the event before a newer one.
project: Event knowledge graph tutorial
source: multi-dimensional-process-mining/eventgraph_tutorial, order_process/2_build_event_knowledge_graph.py
graph:
  # Orders take ten days, but every thirteenth was paid only in the last weeks. An order and its invoice share an ID.
  - |
    UNWIND range(0, 119) AS i
    WITH i, 1090 - i * 9 AS age WHERE NOT 345 < age < 395
    CREATE (o:Entity {ID: toString(i), uID: 'Order' + i, EntityType: 'Order'}),
      (invoice:Entity {ID: toString(i), uID: 'Invoice' + i, EntityType: 'Invoice'})
    WITH * UNWIND range(0, 5) AS k
    WITH * WHERE k <> 2 OR i % 4 = 0
    CREATE (e:Event {EventID: 'e' + (i * 6 + k), Actor: CASE WHEN k <> 5 THEN 'R' + (i + k) % 7 END,
      Activity: ['Create Order', 'Create Invoice', 'Update Invoice', 'Pack Shipment', 'Ship', 'Clear Invoice'][k],
      Order: CASE WHEN k IN [0, 1, 3, 4] THEN o.ID END, Invoice: CASE WHEN k IN [1, 2, 5] THEN invoice.ID END,
      timestamp: datetime({timezone: '+01:00'}) - duration({seconds: (i * 6 + k) * 7919 % 86400,
        days: CASE WHEN k = 5 AND i % 13 = 0 THEN 1 + i % 30 ELSE age - k * 2 END})})
    FOREACH (_ IN CASE WHEN e.Order IS NULL THEN [] ELSE [1] END | CREATE (e)-[:CORR]->(o))
    FOREACH (_ IN CASE WHEN e.Invoice IS NULL THEN [] ELSE [1] END | CREATE (e)-[:CORR]->(invoice))
  - |
    MATCH (e:Event)-[:CORR]->(n) WITH n, e ORDER BY e.timestamp
    WITH n, collect(e) AS trace
    UNWIND range(1, size(trace) - 1) AS k
    WITH n, trace[k - 1] AS a, trace[k] AS b
    CREATE (a)-[:DF {EntityType: n.EntityType, ID: n.ID}]->(b)
in_use:
  - MATCH (n:Event) WHERE n.timestamp > datetime() - duration('P1Y') RETURN n
  - MATCH (e:Event)-[:CORR|DF]-(n) WHERE e.timestamp > datetime() - duration('P1Y') RETURN DISTINCT n
old:
  # The entities of finished orders, and the earlier events of one that was paid late, are in neither list.
  - |
    MATCH (n:Event)-[:CORR]->(entity)
    WHERE NOT EXISTS { (:Entity {ID: entity.ID})<-[:CORR]-(e) WHERE e.timestamp > datetime() - duration('P1Y') }
    RETURN DISTINCT n
keys:
  Event: [EventID]
  Entity: [uID]
