# Reports of suspicious transfers between banks. A filing covers a period, whose begin and end are each stored natively
# and in two forms of text. It is old when the period ended more than a year ago; banks and countries stay.
project: FinCEN Files example
source: neo4j-graph-examples/fincen, scripts/fincen.cypher
graph:
  - CREATE CONSTRAINT FOR (n:Filing) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Entity) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Country) REQUIRE n.code IS UNIQUE
  - CREATE INDEX FOR (n:Filing) ON (n.begin)
  - CREATE INDEX FOR (n:Filing) ON (n.end)
  - CREATE INDEX FOR (n:Filing) ON (n.amount)
  - CREATE INDEX FOR (n:Entity) ON (n.name)
  - CREATE INDEX FOR (n:Country) ON (n.name)
  - |
    UNWIND range(0, 14) AS c
    CREATE (country:Country {code: 'XA' + substring('ABCDEFGHIJKLMNO', c, 1), name: 'country ' + c,
      location: point({latitude: c * 4.0, longitude: c * 9.0 - 60})})
    WITH c, country UNWIND range(c, 89, 15) AS i
    CREATE (:Entity {id: 'bank-' + i, name: 'bank ' + i, country: country.code, location: country.location})
      -[:COUNTRY]->(country)
  # Periods last from a day to over a year, and a few filings have no dates. Three filings make one report.
  - |
    UNWIND range(0, 479) AS i
    WITH i, 975 - i * 2 AS ended, [0, 0, 3, 14, 30, 90, 180, 0, 7, 45, 420][i % 11] AS length
    WHERE NOT 345 < ended < 385 AND NOT 345 < ended + length < 385
    MATCH (filer:Entity {id: 'bank-' + i / 3 % 5}), (concerned:Entity {id: 'bank-' + (5 + i / 3 % 40)}),
      (sender:Entity {id: 'bank-' + (5 + i * 7 % 85)}), (receiver:Entity {id: 'bank-' + (5 + (i * 7 + 1 + i % 9) % 85)})
    WITH *, [age IN [ended + length, ended] WHERE i % 97 > 0 |
      datetime.truncate('day', datetime() - duration({days: age}))] AS period
    WITH *, [d IN period | substring('JanFebMarAprMayJunJulAugSepOctNovDec', d.month * 3 - 3, 3) + ' ' + d.day + ', '
      + d.year] AS written
    CREATE (filer)-[:FILED]->(f:Filing {id: toString(700000 + i), sar_id: toString(9000 + i / 3),
      begin: period[0], begin_date: written[0], begin_date_format: toString(period[0]),
      end: period[1], end_date: written[1], end_date_format: toString(period[1]),
      amount: 5000 + i * i * 7919 % 90000000, number: CASE WHEN i % 23 > 0 THEN 1 + length / 4 END,
      filer_org_name_id: filer.id, filer_org_name: filer.name,
      originator_bank_id: sender.id, originator_bank: sender.name, originator_iso: sender.country,
      beneficiary_bank_id: receiver.id, beneficiary_bank: receiver.name, beneficiary_iso: receiver.country})
    CREATE (f)-[:ORIGINATOR]->(sender), (f)-[:BENEFITS]->(receiver), (f)-[:CONCERNS]->(concerned)
in_use:
  - MATCH (n:Entity|Country) RETURN n
  - MATCH (n:Filing) WHERE n.end > datetime() - duration('P1Y') RETURN n
  - MATCH (n:Filing) WHERE n.end IS NULL RETURN n
old:
  - MATCH (n:Filing) WHERE n.end < datetime() - duration('P1Y') RETURN n
keys:
  Filing: [id]
  Entity: [id]
  Country: [code]
