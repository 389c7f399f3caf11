# Police records of persons, objects, locations and events, with dates as day/month/year text. Old crimes that are
# settled go with their evidence, and so do old phone calls, which have no key. A crime that is still under
# investigation or before a court stays, as do people, officers and places.
project: POLE crime investigation example
source: neo4j-graph-examples/pole, data/pole-data-importer.zip
graph:
  - |
    UNWIND range(0, 5) AS a
    CREATE (area:Area {areaCode: 'Z' + a})
    WITH a, area UNWIND range(0, 3) AS p
    CREATE (code:PostCode {code: 'Z' + a + ' ' + p + 'ZZ'})-[:POSTCODE_IN_AREA]->(area)
    WITH area, code, a * 4 + p AS n UNWIND range(n * 3, n * 3 + 2) AS i
    CREATE (code)<-[:HAS_POSTCODE]-(:Location {address: i + ' street ' + n, postcode: code.code,
      latitude: 53.4 + i / 500.0, longitude: -2.3 + i * 7 % 72 / 500.0})-[:LOCATION_IN_AREA]->(area)
  - |
    UNWIND range(0, 19) AS i
    CREATE (:Officer {badge_no: '00-' + (1000000 + i * 3571), name: 'officer', surname: 'number ' + i,
      rank: ['Police Constable', 'Police Constable', 'Sergeant', 'Inspector'][i % 4]})
  - |
    MATCH (l:Location) WITH l ORDER BY l.latitude WITH collect(l) AS places
    UNWIND range(0, 59) AS i
    WITH i, places[i * 2 / 3] AS home
    CREATE (p:Person {nhs_no: '000-00-' + (1000 + i), name: 'person', surname: 'number ' + i / 2})
    CREATE (p)-[:CURRENT_ADDRESS]->(home), (p)-[:HAS_PHONE]->(:Phone {phoneNo: '0-(000)555-' + (1000 + i)})
    FOREACH (_ IN CASE WHEN i % 8 > 0 THEN [1] ELSE [] END |
      CREATE (p)-[:HAS_EMAIL]->(:Email {email_address: 'person' + i + '@example.org'}))
  - |
    MATCH (p:Person) WITH p ORDER BY p.nhs_no WITH collect(p) AS people
    UNWIND range(0, 58, 2) AS i
    WITH people[i] AS a, people[i + 1] AS b, people[(i + 7) % 60] AS c
    CREATE (a)-[:FAMILY_REL {rel_type: 'SIBLING'}]->(b), (a)-[:KNOWS]->(b), (a)-[:KNOWS]->(c), (a)-[:KNOWS_SN]->(c)
  # A third of the recent crimes are open, and a few of the old ones.
  - |
    MATCH (l:Location) WITH l ORDER BY l.latitude WITH collect(l) AS places
    MATCH (p:Person) WITH places, p ORDER BY p.nhs_no WITH places, collect(p) AS people
    UNWIND range(0, 359) AS i
    WITH *, 1085 - i * 3 AS age WHERE NOT 345 < age < 385
    WITH i, age, date() - duration({days: age}) AS d, places[i * 11 % 72] AS place, people[i * 7 % 60] AS person
    MATCH (o:Officer {badge_no: '00-' + (1000000 + i * 3 % 20 * 3571)})
    CREATE (o)<-[:INVESTIGATED_BY]-(c:Crime {id: 'c' + (i + 1000) * 2654435761 + 'e' + (i + 1000) * 32452843,
      date: right('0' + d.day, 2) + '/' + right('0' + d.month, 2) + '/' + d.year,
      type: ['Public order', 'Vehicle crime', 'Burglary', 'Shoplifting', 'Drugs'][i % 5],
      note: CASE WHEN i % 31 = 0 THEN 'note ' + i END, charge: CASE WHEN i % 45 = 4 THEN 'charge ' + i % 4 END,
      last_outcome: CASE
        WHEN i % 17 = 0 OR age < 365 AND i % 3 = 0 THEN 'Under investigation'
        WHEN i % 37 = 0 THEN 'Awaiting court outcome'
        WHEN i % 4 = 0 THEN 'Unable to prosecute suspect'
        WHEN i % 19 = 0 THEN 'Local resolution'
        ELSE 'Investigation complete; no suspect identified' END})-[:OCCURRED_AT]->(place)
    FOREACH (_ IN CASE WHEN i % 4 = 0 THEN [1] ELSE [] END | CREATE (person)-[:PARTY_TO]->(c))
    FOREACH (_ IN CASE WHEN i % 10 = 1 THEN [1] ELSE [] END |
      CREATE (:Vehicle {reg: 'ZZ' + (100 + i), make: 'make ' + i % 7, model: 'model ' + i % 13,
        year: toString(d.year - 4 - i % 17)})-[:INVOLVED_IN]->(c))
    FOREACH (k IN CASE WHEN i % 15 = 4 THEN range(0, i % 2) ELSE [] END |
      CREATE (:Object {id: CASE WHEN i % 4 > 0 THEN 'exhibit' + i + 'x' + k END, type: 'Evidence',
        description: 'item ' + k + ' of crime ' + i})-[:INVOLVED_IN]->(c))
  - |
    MATCH (p:Phone) WITH p ORDER BY p.phoneNo WITH collect(p) AS phones
    UNWIND range(0, 269) AS i
    WITH *, 1080 - i * 4 AS age WHERE NOT 345 < age < 385
    WITH i, date() - duration({days: age}) AS d, phones[i * 7 % 60] AS a, phones[(i * 7 + 1 + i % 9) % 60] AS b
    CREATE (a)<-[:CALLER]-(:PhoneCall {call_type: ['CALL', 'SMS'][i % 2], call_duration: toString(1 + i * 13 % 59),
      call_date: right('0' + d.day, 2) + '/' + right('0' + d.month, 2) + '/' + d.year,
      call_time: right('0' + i * 5 % 24, 2) + ':' + right('0' + i * 17 % 60, 2)})-[:CALLED]->(b)
in_use:
  - MATCH (n:Person|Officer|Phone|Email|Location|PostCode|Area) RETURN n
  - |
    MATCH (c:Crime)<-[:INVOLVED_IN*0..1]-(n)
    WITH c, n, [part IN split(c.date, '/') | toInteger(part)] AS d
    WHERE date({year: d[2], month: d[1], day: d[0]}) > date() - duration('P1Y') RETURN n
  - |
    MATCH (c:Crime)<-[:INVOLVED_IN*0..1]-(n)
    WHERE c.last_outcome IN ['Under investigation', 'Awaiting court outcome'] RETURN n
  - |
    MATCH (n:PhoneCall) WITH n, [part IN split(n.call_date, '/') | toInteger(part)] AS d
    WHERE date({year: d[2], month: d[1], day: d[0]}) > date() - duration('P1Y') RETURN n
old:
  - |
    MATCH (c:Crime)<-[:INVOLVED_IN*0..1]-(n:Crime|Object)
    WITH c, n, [part IN split(c.date, '/') | toInteger(part)] AS d
    WHERE date({year: d[2], month: d[1], day: d[0]}) < date() - duration('P1Y')
      AND NOT c.last_outcome IN ['Under investigation', 'Awaiting court outcome']
    RETURN n
  - |
    MATCH (n:PhoneCall) WITH n, [part IN split(n.call_date, '/') | toInteger(part)] AS d
    WHERE date({year: d[2], month: d[1], day: d[0]}) < date() - duration('P1Y') RETURN n
keys:
  Crime: [id]
  Person: [nhs_no]
  Officer: [badge_no]
  Phone: [phoneNo]
  Vehicle: [reg]
open_status: [Crime.last_outcome]
