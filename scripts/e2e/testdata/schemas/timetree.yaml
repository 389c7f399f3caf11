# Events attached to a calendar tree of years, months and days, which hold only a number. An Event has a timestamp in
# epoch milliseconds, while an Email has no time but the day that it hangs on. Old events go; the tree stays, since
# range queries walk its FIRST, NEXT and LAST links. Old e-mails could go too, but no rule can date them.
project: GraphAware TimeTree
source: graphaware/neo4j-timetree, README.md
graph:
  # The tree has only the days on which something happened.
  - |
    CREATE (root:TimeTreeRoot)
    WITH root UNWIND range(1090, 1, -4) AS age
    WITH root, age, datetime.truncate('day', datetime() - duration({days: age})) AS d WHERE NOT 345 < age < 385
    MERGE (root)-[:CHILD]->(year:Year {value: d.year})
    MERGE (year)-[:CHILD]->(month:Month {value: d.month})
    CREATE (month)-[:CHILD]->(day:Day {value: d.day})
    FOREACH (k IN range(0, age % 3) |
      CREATE (:Event {name: 'event ' + (age * 3 + k), note: CASE WHEN (age + k) % 7 = 0 THEN 'note ' + age END,
        timestamp: d.epochMillis + (age * 3 + k) * 7919123 % 86400000})-[:AT_TIME]->(day))
    FOREACH (k IN range(1, [0, 1, 0, 2, 1][age % 5]) |
      CREATE (:Email {subject: 'subject ' + age % 50, text: 'mail ' + (age * 3 + k)})-[:SENT_ON]->(day))
  - |
    MATCH (parent)-[:CHILD]->(child) WITH parent, child ORDER BY child.value
    WITH parent, collect(child) AS children
    WITH parent, head(children) AS first, last(children) AS final
    CREATE (parent)-[:FIRST]->(first), (parent)-[:LAST]->(final)
  # NEXT joins the nodes of one level, also across parents.
  - |
    MATCH path = (:TimeTreeRoot)-[:CHILD*]->(n)
    WITH n, length(path) AS level ORDER BY [step IN tail(nodes(path)) | step.value]
    WITH level, collect(n) AS row
    UNWIND range(1, size(row) - 1) AS i
    WITH row[i - 1] AS a, row[i] AS b
    CREATE (a)-[:NEXT]->(b)
in_use:
  - MATCH (n:TimeTreeRoot|Year|Month|Day) RETURN n
  - MATCH (n:Event) WHERE n.timestamp > (datetime() - duration('P1Y')).epochMillis RETURN n
  - |
    MATCH (y:Year)-[:CHILD]->(m)-[:CHILD]->(d)<-[:SENT_ON]-(n)
    WHERE date({year: y.value, month: m.value, day: d.value}) > date() - duration('P1Y') RETURN n
old:
  - MATCH (n:Event) WHERE n.timestamp < (datetime() - duration('P1Y')).epochMillis RETURN n
