# An inventory of Active Directory, in which each collection sets lastseen on the nodes and relationships that it finds.
# Only that time tells what is gone: a retired domain, and logons and memberships that were not seen again. An account
# that was made long ago, or has an old password or last logon, is still there.
project: BloodHound Community Edition
source: SpecterOps/BloodHound, cmd/api/src/daemons/datapipe/ingest.go
graph:
  - CREATE CONSTRAINT FOR (n:Base) REQUIRE n.objectid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:User) REQUIRE n.objectid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Computer) REQUIRE n.objectid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Group) REQUIRE n.objectid IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Domain) REQUIRE n.objectid IS UNIQUE
  - CREATE INDEX FOR (n:Base) ON (n.domainsid)
  - CREATE TEXT INDEX FOR (n:Base) ON (n.name)
  # One domain was collected two days ago, the other has not been for 520 days. Each lost objects along the way.
  - |
    UNWIND [{name: 'MAIN.EXAMPLE', sid: 'S-1-5-21-1000-2000-3000', age: 2, size: 360},
      {name: 'RETIRED.EXAMPLE', sid: 'S-1-5-21-4000-5000-6000', age: 520, size: 140}] AS d
    CREATE (domain:Base:Domain {objectid: d.sid, domainsid: d.sid, name: d.name, domain: d.name,
      distinguishedname: 'DC=' + replace(d.name, '.', ',DC='),
      whencreated: timestamp() / 1000 - 1200 * 86400, lastseen: datetime() - duration({days: d.age})})
    WITH d, domain UNWIND range(0, d.size - 1) AS i
    WITH d, domain, i, 1150 - i * (1130 - d.age) / d.size AS made
    WITH *, CASE WHEN i >= 20 AND i % 7 = 0 THEN (made + d.age) / 2 ELSE d.age END AS seen
    WITH *, CASE WHEN i % 9 = 0 THEN made ELSE seen + i % 12 END AS logon,
      CASE WHEN i % 4 = 0 THEN made ELSE seen + i % 15 END AS changed
    WHERE none(age IN [made, seen, logon, changed] WHERE 345 < age < 385)
    CREATE (n:Base {objectid: d.sid + '-' + (1100 + i), domainsid: d.sid, domain: d.name,
      distinguishedname: 'CN=OBJECT' + i + ',DC=' + replace(d.name, '.', ',DC='),
      whencreated: timestamp() / 1000 - made * 86400 - i * 7919 % 86400, lastseen: datetime() - duration({days: seen})})
    CREATE (domain)-[:Contains {isacl: false, lastseen: n.lastseen}]->(n)
    FOREACH (_ IN CASE WHEN i < 20 THEN [1] ELSE [] END | SET n:Group, n.name = 'GROUP' + i + '@' + d.name)
    WITH * WHERE i >= 20
    SET n.enabled = i % 18 > 0, n.pwdlastset = timestamp() / 1000 - changed * 86400 - i * 7919 % 86400,
      n.lastlogontimestamp = CASE WHEN i % 25 = 0 THEN -1 ELSE timestamp() / 1000 - logon * 86400 - i * 53 END
    FOREACH (_ IN CASE WHEN i % 3 = 0 THEN [1] ELSE [] END |
      SET n:Computer, n.name = 'HOST' + i + '.' + d.name, n.operatingsystem = 'SYSTEM ' + i % 4)
    FOREACH (_ IN CASE WHEN i % 3 > 0 THEN [1] ELSE [] END |
      SET n:User, n.name = 'USER' + i + '@' + d.name, n.displayname = CASE WHEN i % 10 > 0 THEN 'user ' + i END)
  # Some users left a group in their first week.
  - |
    MATCH (u:User) WITH u, toInteger(last(split(u.objectid, '-'))) AS i
    UNWIND [0, 1 + i % 19] AS k
    MATCH (g:Group {objectid: u.domainsid + '-' + (1100 + k)})
    CREATE (u)-[:MemberOf {isacl: false, lastseen: CASE WHEN k > 0 AND i % 8 = 0
      THEN datetime({epochSeconds: u.whencreated}) + duration('P5D') ELSE u.lastseen END}]->(g)
  # Logons were seen at some point at which both the computer and the user existed.
  - |
    MATCH (c:Computer) WITH c, toInteger(last(split(c.objectid, '-'))) AS i
    MATCH (g:Group {objectid: c.domainsid + '-' + (1100 + i % 4)})
    CREATE (g)-[:AdminTo {isacl: false, lastseen: c.lastseen}]->(c)
    WITH c, i UNWIND [1, 2, 4] AS k
    MATCH (u:User {objectid: c.domainsid + '-' + (i - k)})
    WITH c, u, k, CASE WHEN c.lastseen < u.lastseen THEN c.lastseen ELSE u.lastseen END AS until
    WITH c, u, until - duration({seconds: (until.epochSeconds - c.whencreated) * (k - 1) / 4}) AS seen
    WHERE NOT 345 < (timestamp() - seen.epochMillis) / 86400000 < 385
    CREATE (c)-[:HasSession {lastseen: seen}]->(u)
in_use:
  - MATCH (n:Base) WHERE n.lastseen > datetime() - duration('P1Y') RETURN n
  - MATCH ()-[r]->() WHERE r.lastseen > datetime() - duration('P1Y') RETURN r
old:
  - |
    WITH datetime() - duration('P1Y') AS cutoff
    MATCH (n:Base) WHERE n.lastseen < cutoff AND NOT EXISTS { (n)--(m) WHERE m.lastseen > cutoff } RETURN n
  - |
    WITH datetime() - duration('P1Y') AS cutoff
    MATCH (a)-[r:HasSession|MemberOf]->(b) WHERE r.lastseen < cutoff AND a.lastseen > cutoff AND b.lastseen > cutoff
    RETURN r
keys:
  Base: [objectid, distinguishedname]
  User: [objectid, distinguishedname]
  Computer: [objectid, distinguishedname]
  Group: [objectid, distinguishedname]
  Domain: [objectid, distinguishedname]
