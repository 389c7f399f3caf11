# A register of companies with their officers, agents and addresses, with dates as text such as 05-MAR-2020. A company
# is old when it was struck off more than a year ago, a date that only some have. One that is still active stays,
# whenever it was founded, and so does everything attached to it.
project: ICIJ Offshore Leaks Database
source: ICIJ/offshoreleaks-data-packages, documentation/datashape.html
graph:
  - |
    UNWIND range(0, 14) AS i
    CREATE (:Intermediary {node_id: toString(11000000 + i), name: 'agent ' + i, countries: 'country ' + i % 6,
      status: CASE WHEN i % 5 > 0 THEN 'ACTIVE' END, sourceID: 'source 1', valid_until: 'as of the last release'})
  - |
    UNWIND range(0, 79) AS i
    CREATE (a:Address {node_id: toString(14000000 + i), address: i + ' street ' + i % 9, countries: 'country ' + i % 6,
      sourceID: 'source 1', valid_until: 'as of the last release'})
    WITH i, a UNWIND [i, i + 80] AS k
    CREATE (:Officer {node_id: toString(12000000 + k), name: 'officer ' + k % 150, sourceID: 'source 1',
      countries: CASE WHEN k % 7 > 0 THEN a.countries END, valid_until: 'as of the last release'})
      -[:registered_address]->(a)
  # Two in five are struck off, some days after they were made inactive.
  - |
    UNWIND range(0, 399) AS i
    WITH i, 1230 - i * 3 AS founded
    WITH i, founded, CASE WHEN i % 5 < 2 AND founded > 150 THEN founded * (2 + i % 7) / 10 END AS struck
    WHERE NOT 345 < founded < 385 AND NOT 340 < coalesce(struck, 0) < 385
    WITH i, struck, [d IN [age IN [founded, struck + 6, struck] | date() - duration({days: coalesce(age, 0)})] |
      right('0' + d.day, 2) + '-' + substring('JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC', d.month * 3 - 3, 3) + '-'
      + d.year] AS written
    MATCH (agent:Intermediary {node_id: toString(11000000 + i * i % 29 % 15)}),
      (address:Address {node_id: toString(14000000 + i * 7 % 80)})
    CREATE (agent)-[:intermediary_of]->(e:Entity {node_id: toString(10000000 + i), name: 'COMPANY ' + i % 390,
      jurisdiction: 'J' + i % 4, jurisdiction_description: 'jurisdiction ' + i % 4, countries: address.countries,
      ibcRUC: CASE WHEN i % 11 > 0 THEN toString(30000 + i / 4) END, service_provider: 'provider 1',
      sourceID: 'source 1', valid_until: 'as of the last release',
      status: CASE WHEN struck IS NULL THEN 'Active' WHEN i % 3 = 0 THEN 'Dissolved' ELSE 'Defaulted' END,
      incorporation_date: written[0], struck_off_date: CASE WHEN struck IS NOT NULL THEN written[2] END,
      inactivation_date: CASE WHEN struck IS NOT NULL AND i % 4 > 0 THEN written[1] END})
    FOREACH (_ IN CASE WHEN i % 3 > 0 THEN [1] ELSE [] END | CREATE (e)-[:registered_address]->(address))
    WITH i, e UNWIND range(0, i % 2) AS k
    MATCH (o:Officer {node_id: toString(12000000 + (i * 2 / 5 + k * 37) % 160)})
    CREATE (o)-[:officer_of {link: ['shareholder of', 'director of'][k]}]->(e)
in_use:
  - MATCH (n:Entity) WHERE n.struck_off_date IS NULL RETURN n
  - MATCH (e:Entity)--(n) WHERE e.struck_off_date IS NULL RETURN DISTINCT n
  - |
    MATCH (n:Entity) WHERE n.struck_off_date IS NOT NULL
    WITH n, split(n.struck_off_date, '-') AS d
    WITH n, d, size(split('JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC', d[1])[0]) / 3 + 1 AS month
    WHERE date({year: toInteger(d[2]), month: month, day: toInteger(d[0])}) > date() - duration('P1Y') RETURN n
old:
  - |
    MATCH (n:Entity) WHERE n.struck_off_date IS NOT NULL
    WITH n, split(n.struck_off_date, '-') AS d
    WITH n, d, size(split('JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC', d[1])[0]) / 3 + 1 AS month
    WHERE date({year: toInteger(d[2]), month: month, day: toInteger(d[0])}) < date() - duration('P1Y') RETURN n
keys:
  Entity: [node_id]
  Officer: [node_id]
  Intermediary: [node_id]
  Address: [node_id]
open_status: [Entity.status]
