# A social network in which nearly everything has a creationDate in epoch milliseconds, and posts and comments are also
# labelled Message. Threads that have been quiet for a year can go. People, friendships, memberships and forums with new
# posts are just as old, but they still hold.
project: LDBC Social Network Benchmark, Interactive v1
source: ldbc/ldbc_snb_interactive_v1_impls, cypher/scripts/headers.txt
graph:
  - CREATE CONSTRAINT FOR (n:Person) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Forum) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Message) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Post) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Comment) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Tag) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:City) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Country) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Organisation) REQUIRE n.id IS UNIQUE
  - CREATE INDEX FOR (n:Message) ON (n.creationDate)
  - CREATE INDEX FOR (n:Post) ON (n.creationDate)
  - CREATE INDEX FOR (n:Person) ON (n.firstName)
  - |
    UNWIND range(0, 4) AS c
    CREATE (country:Place:Country {id: c, name: 'country ' + c}), (class:TagClass {id: c, name: 'class ' + c})
    CREATE (:Organisation:Company {id: c, name: 'company ' + c})-[:IS_LOCATED_IN]->(country)
    WITH * UNWIND range(c, 19, 5) AS i
    CREATE (:Place:City {id: 100 + i, name: 'city ' + i})-[:IS_PART_OF]->(country)
    CREATE (:Tag {id: i, name: 'tag ' + i, url: 'https://example.org/tag/' + i})-[:HAS_TYPE]->(class)
  # Everyone has a forum of their own. A fifth stop posting early.
  - |
    UNWIND range(0, 59) AS i
    WITH i, 1100 - i * 17 AS joined WHERE NOT 335 < joined < 390
    MATCH (city:City {id: 100 + i % 20})-[:IS_PART_OF]->(country)<--(firm:Company), (interest:Tag {id: i * 3 % 20})
    CREATE (p:Person {id: 2199023255000 + i, firstName: 'user', lastName: 'number ' + i,
      gender: ['female', 'male'][i % 2], birthday: (timestamp() / 86400000 - 8000 - i * 131) * 86400000,
      creationDate: timestamp() - joined * 86400000 - i * 7919123 % 86400000, locationIP: '192.0.2.' + i,
      browserUsed: ['Firefox', 'Chrome', 'Safari'][i % 3], speaks: ['en'], email: ['user' + i + '@example.org']})
    CREATE (p)-[:IS_LOCATED_IN]->(city), (p)-[:HAS_INTEREST]->(interest),
      (p)-[:WORK_AT {workFrom: date().year - 3 - i % 9}]->(firm)
    CREATE (p)<-[:HAS_MODERATOR]-(f:Forum {id: 68719476000 + i, title: 'forum of user ' + i,
      creationDate: p.creationDate + 10000})-[:HAS_TAG]->(interest)
    WITH i, p, f, country, joined
    UNWIND range(joined - 3, CASE WHEN i % 5 = 0 THEN joined * 2 / 3 ELSE 8 END, -(80 + i % 40)) AS age
    WITH *, i * 10000 + age AS n WHERE NOT 340 < age < 390
    MATCH (tag:Tag {id: n % 20})
    CREATE (f)-[:CONTAINER_OF]->(m:Message:Post {id: 1030792150000 + n * 4, locationIP: p.locationIP,
      browserUsed: p.browserUsed, creationDate: timestamp() - age * 86400000 - n * 7919123 % 86400000,
      imageFile: CASE WHEN n % 4 = 0 THEN 'photo' + n + '.jpg' END, content: CASE WHEN n % 4 > 0 THEN 'post ' + n END,
      language: CASE WHEN n % 4 > 0 THEN 'en' END, length: CASE WHEN n % 4 > 0 THEN size('post ' + n) ELSE 0 END})
    CREATE (m)-[:HAS_CREATOR]->(p), (m)-[:IS_LOCATED_IN]->(country), (m)-[:HAS_TAG]->(tag)
  - |
    MATCH (a:Person)<-[:HAS_MODERATOR]-(fa), (b:Person)<-[:HAS_MODERATOR]-(fb) WHERE a.id - b.id IN [1, 3, 7]
    WITH *, a.creationDate + (a.id - b.id) * 86400000 AS since
    CREATE (a)-[:KNOWS {creationDate: since}]->(b), (fa)-[:HAS_MEMBER {joinDate: since + 10000}]->(b),
      (fb)-[:HAS_MEMBER {joinDate: since + 10000}]->(a)
  # Members reply and like within a day or two, and now and then long after.
  - |
    MATCH (author)<-[:HAS_CREATOR]-(m:Post)<-[:CONTAINER_OF]-()-[r:HAS_MEMBER]->(p) WHERE r.joinDate < m.creationDate
    WITH author, m, p ORDER BY p.id
    WITH author, m, collect(p) AS members, m.id / 4 AS n
    WITH author, m, n, members[n % size(members)] AS p,
      CASE WHEN n % 19 = 0 THEN timestamp() - (2 + n % 4) * 86400000 ELSE m.creationDate + n % 40 * 3600000 + 60000
      END AS at
    FOREACH (_ IN CASE WHEN n % 2 = 0 THEN [1] ELSE [] END | CREATE (p)-[:LIKES {creationDate: at}]->(m))
    WITH * WHERE n % 3 > 0
    CREATE (p)<-[:HAS_CREATOR]-(c:Message:Comment {id: m.id + 1, creationDate: at, locationIP: p.locationIP,
      browserUsed: p.browserUsed, content: 'reply', length: 5})-[:REPLY_OF]->(m)
    WITH * WHERE n % 3 = 2
    CREATE (author)<-[:HAS_CREATOR]-(:Message:Comment {id: m.id + 2, creationDate: at + 5400000,
      locationIP: author.locationIP, browserUsed: author.browserUsed, content: 'second reply', length: 12})
      -[:REPLY_OF]->(c)
in_use:
  - MATCH (n:Person|Place|Organisation|Tag|TagClass) RETURN n
  - MATCH ()-[r:KNOWS|WORK_AT]->() RETURN r
  - MATCH (n:Message) WHERE n.creationDate > (datetime() - duration('P1Y')).epochMillis RETURN n
  - |
    MATCH (n:Message)<-[r:REPLY_OF|LIKES]-(m)
    WHERE coalesce(r.creationDate, m.creationDate) > (datetime() - duration('P1Y')).epochMillis RETURN DISTINCT n
  - |
    MATCH (n:Forum)-[:CONTAINER_OF]->(m) WHERE m.creationDate > (datetime() - duration('P1Y')).epochMillis
    RETURN DISTINCT n
  - |
    MATCH ()<-[r:HAS_MEMBER]-(:Forum)-[:CONTAINER_OF]->(m)
    WHERE m.creationDate > (datetime() - duration('P1Y')).epochMillis RETURN DISTINCT r
old:
  - |
    WITH (datetime() - duration('P1Y')).epochMillis AS cutoff
    MATCH (n:Message)-[:REPLY_OF*0..]->(post:Post) WHERE n.creationDate < cutoff
      AND NOT EXISTS { (post)<-[:REPLY_OF*0..]-()-[r]-(m) WHERE r.creationDate > cutoff OR m.creationDate > cutoff }
    RETURN n
keys:
  Message: [id]
  Post: [id]
  Comment: [id]
  Person: [id]
  Forum: [id]
