# A film catalogue and its ratings, which are relationships with a time in epoch seconds. Only old ratings can go: the
# date on which a film came out, or on which an actor was born or died, says nothing about whether it is still needed.
project: Neo4j's MovieLens recommendations example
source: neo4j-graph-examples/recommendations, bloom/recommendations.bloom-perspective
graph:
  - UNWIND range(0, 11) AS i CREATE (:Genre {name:'genre ' + i})
  - |
    UNWIND range(0, 149) AS i
    CREATE (p:Person {name: 'person ' + i, tmdbId: toString(3000 + i * 17), imdbId: toString(1000000 + i * 3571),
      url: 'https://example.org/person/' + (3000 + i * 17), bornIn: CASE WHEN i % 6 > 0 THEN 'town ' + i % 40 END,
      born: CASE WHEN i % 9 > 0 THEN date() - duration({days: 22000 + i * 83}) END,
      died: CASE WHEN i % 8 = 3 THEN date() - duration({days: 30 + i * 14}) END})
    FOREACH (_ IN CASE WHEN i < 125 THEN [1] ELSE [] END | SET p:Actor)
    FOREACH (_ IN CASE WHEN i >= 120 THEN [1] ELSE [] END | SET p:Director)
  # Most films are decades old, a quarter came out in the last three years.
  - |
    MATCH (p:Person) WITH p ORDER BY p.imdbId WITH collect(p) AS people
    UNWIND range(0, 199) AS i
    WITH *, CASE WHEN i < 150 THEN 14000 - i * 85 ELSE 1090 - (i - 150) * 21 END AS age WHERE NOT 345 < age < 385
    WITH i, people, date() - duration({days: age}) AS d, people[120 + i % 30] AS director
    MATCH (g:Genre {name: 'genre ' + i % 12})
    CREATE (director)-[:DIRECTED]->(m:Movie {movieId: toString(i + 1), title: 'film ' + i % 190, year: d.year,
      released: CASE WHEN i % 33 > 0 THEN toString(d) END, imdbId: toString(2000000 + i * 7919),
      tmdbId: toString(500 + i * 13), imdbRating: 4.0 + i * 7 % 50 / 10.0, imdbVotes: 900 + i * 7919 % 400000,
      runtime: 80 + i % 70, languages: ['English'], countries: ['country ' + i % 5], plot: 'plot of film ' + i,
      budget: CASE WHEN i % 3 > 0 THEN 1000000 * (1 + i % 90) END,
      revenue: CASE WHEN i % 3 > 0 THEN 100003 * (1 + i * i % 15000) END})-[:IN_GENRE]->(g)
    FOREACH (actor IN [k IN range(0, 2) | people[(i * 7 + k * 41) % 125]] |
      CREATE (actor)-[:ACTED_IN {role: 'role ' + i}]->(m))
  # Each user rates for some months, and a quarter keep at it. Nobody rates a film before it is out.
  - |
    MATCH (m:Movie) WITH m ORDER BY toInteger(m.movieId) WITH collect(m) AS films
    UNWIND range(0, 79) AS i
    CREATE (u:User {userId: toString(i + 1), name: 'user ' + i})
    WITH i, u, films, 1090 - i * 13 AS joined
    UNWIND range(0, 10 + i % 25) AS k
    WITH i, k, u, films[(i * 17 + k * 5) % size(films)] AS m,
      joined - k * CASE WHEN i % 4 = 0 THEN joined / (11 + i % 25) ELSE 4 END AS age
    WHERE age > 0 AND NOT 345 < age < 385 AND m.year < (date() - duration({days: age + 1})).year
    CREATE (u)-[:RATED {rating: 1.0 + (i + k * 3) % 9 / 2.0,
      timestamp: timestamp() / 1000 - age * 86400 - (i * 40 + k) * 7919 % 86400}]->(m)
in_use:
  - MATCH (n:Movie|Person|Genre|User) RETURN n
  - MATCH ()-[r:ACTED_IN|DIRECTED|IN_GENRE]->() RETURN r
  - MATCH ()-[r:RATED]->() WHERE r.timestamp > (datetime() - duration('P1Y')).epochSeconds RETURN r
old:
  - MATCH ()-[r:RATED]->() WHERE r.timestamp < (datetime() - duration('P1Y')).epochSeconds RETURN r
keys:
  Movie: [movieId, imdbId, tmdbId]
  User: [userId]
  Genre: [name]
