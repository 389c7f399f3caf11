# A social network that keeps most times as ISO text. Posts and comments that nobody has touched for a year can go, as
# can old password resets. Accounts, their addresses, avatars and follows, the categories, open reports, pinned posts
# and the record of migrations are old but in use.
project: Human Connection (continued as Ocelot.Social)
source: Human-Connection/Human-Connection, backend/src/models/User.js
graph:
  - CREATE CONSTRAINT FOR (n:User) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:User) REQUIRE n.slug IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Post) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Post) REQUIRE n.slug IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Comment) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Report) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Category) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Category) REQUIRE n.slug IS UNIQUE
  - CREATE CONSTRAINT FOR (n:EmailAddress) REQUIRE n.email IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Image) REQUIRE n.url IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Migration) REQUIRE n.title IS UNIQUE
  - CREATE FULLTEXT INDEX post_fulltext_search FOR (n:Post) ON EACH [n.title, n.content]
  - |
    UNWIND range(0, 11) AS i
    WITH i, toString(datetime() - duration({days: 1110, seconds: i})) AS at
    CREATE (:Category {id: 'cat' + i, name: 'category ' + i, slug: 'category-' + i, icon: 'icon-' + i, createdAt: at,
      updatedAt: at})
    CREATE (:Migration {title: 'step-' + i + '.js', description: 'migration ' + i,
      migratedAt: toString(datetime() - duration({days: 1110 - i * 85}))})
  # Users 0 and 1 of every five have left; the others were active in the last weeks. All write while they are active.
  - |
    UNWIND range(0, 69) AS i
    WITH i, 1100 - i * 15 AS joined WHERE NOT 340 < joined < 390
    WITH i, joined, CASE WHEN i % 5 < 2 AND joined > 500 THEN 400 + (joined - 400) / 4 ELSE i % 20 END AS idle,
      toString(datetime() - duration({days: joined, seconds: i * 7919 % 86400})) AS at
    CREATE (u:User {id: toString(10000000 + i * 48271) + '-7a1c-4e2b-9d3f-' + toString(100000000000 + i),
      name: 'user ' + i, slug: 'user-' + i, role: CASE i WHEN 2 THEN 'admin' WHEN 3 THEN 'moderator' ELSE 'user' END,
      encryptedPassword: '$2a$10$madeUpHashOfNoPassword' + (i + 1) * 2654435761, deleted: false, disabled: false,
      privateKey: CASE WHEN i % 4 = 0 THEN 'made-up-private-' + i * 15485863 END,
      about: CASE WHEN i % 3 = 0 THEN 'about user ' + i END, locale: ['de', 'en'][i % 2], createdAt: at,
      updatedAt: CASE WHEN i % 6 = 0 THEN toString(datetime() - duration({days: idle, hours: 2})) ELSE at END,
      termsAndConditionsAgreedAt: at, termsAndConditionsAgreedVersion: '0.0.4',
      lastActiveAt: toString(datetime() - duration({days: idle, seconds: i * 53}))})
    CREATE (u)-[:PRIMARY_EMAIL]->(:EmailAddress {email: 'user' + i + '@example.org', createdAt: at, verifiedAt: at,
      nonce: 'made-up-' + i * 3571})-[:BELONGS_TO]->(u)
    FOREACH (_ IN CASE WHEN i % 2 = 0 THEN [1] ELSE [] END |
      CREATE (u)-[:AVATAR_IMAGE]->(:Image {url: '/uploads/avatar-' + i + '.png', sensitive: false, createdAt: at}))
    FOREACH (age IN [a IN [joined - 20, idle + 1] WHERE i % 3 < 2 AND NOT 340 < a < 390] |
      CREATE (u)-[:REQUESTED]->(:PasswordReset {nonce: 'made-up-' + (i * 10000 + age),
        issuedAt: datetime() - duration({days: age, minutes: i}),
        usedAt: CASE WHEN i % 4 > 0 THEN datetime() - duration({days: age, minutes: i - 5}) END}))
    WITH i, u, joined, idle
    UNWIND range(joined - 2, idle + 6, -CASE WHEN idle > 365 THEN 45 ELSE 120 END) AS age
    WITH i, u, idle, age, i * 10000 + age AS n WHERE NOT 340 < age < 390
    WITH *, toString(datetime() - duration({days: age, seconds: n * 7919 % 86400})) AS at
    MATCH (c:Category {id: 'cat' + n % 12})
    CREATE (u)-[:WROTE]->(p:Post {id: toString(20000000 + n) + '-5b2d-4c1a-8e6f-' + toString(200000000000 + n * 7),
      title: 'post ' + n, slug: 'post-' + n, content: '<p>text of post ' + n + '</p>', language: ['de', 'en'][i % 2],
      deleted: n % 41 = 0, disabled: false, createdAt: at,
      updatedAt: CASE WHEN n % 11 = 0 THEN toString(datetime() - duration({days: idle + 1})) ELSE at END})
    CREATE (p)-[:CATEGORIZED]->(c)
    FOREACH (_ IN CASE WHEN n % 7 = 0 THEN [1] ELSE [] END |
      CREATE (p)-[:HERO_IMAGE]->(:Image {url: '/uploads/post-' + n + '.jpg', sensitive: false, aspectRatio: 1.5,
        createdAt: at}))
  - |
    MATCH (a:User), (b:User)
    WITH a, b, toInteger(substring(a.slug, 5)) AS i, toInteger(substring(b.slug, 5)) AS j WHERE i - j IN [1, 4, 9]
    CREATE (a)-[:FOLLOWS {createdAt: toString(datetime(a.createdAt) + duration({days: i - j}))}]->(b)
  # Comments come within days, and a few much later, from someone who was around at the time.
  - |
    MATCH (p:Post)<-[:WROTE]-(author)
    WITH p, author, toInteger(substring(p.slug, 5)) AS n
    UNWIND range(1, n % 3) AS k
    WITH p, author, n * 3 + k AS m, CASE WHEN n % 23 = 0 THEN datetime() - duration({days: k, hours: 5})
      ELSE datetime(p.createdAt) + duration({hours: k * 20}) END AS at
    MATCH (u:User) WHERE datetime(u.createdAt) < at < datetime(u.lastActiveAt)
    WITH p, author, m, at, u ORDER BY u.slug
    WITH p, author, m, toString(at) AS at, collect(u) AS around
    WITH *, around[m % size(around)] AS u
    CREATE (u)-[:WROTE]->(c:Comment {id: toString(30000000 + m) + '-3c4e-4d5f-a1b2-' + toString(300000000000 + m * 7),
      content: 'comment ' + m, deleted: false, disabled: false, createdAt: at, updatedAt: at})-[:COMMENTS]->(p)
    CREATE (c)-[:NOTIFIED {reason: 'commented_on_post', read: m % 5 > 0, createdAt: at, updatedAt: at}]->(author)
  - |
    MATCH (p:Post), (filer:User {slug: 'user-2'}), (moderator:User {slug: 'user-3'})
    WITH *, toInteger(substring(p.slug, 5)) AS n WHERE n % 13 = 0 AND p.createdAt > moderator.createdAt
    WITH *, n % 4 > 0 AS closed, toString(datetime(p.createdAt) + duration('P1D')) AS at,
      toString(datetime(p.createdAt) + duration('P3D')) AS reviewed
    CREATE (filer)-[:FILED {createdAt: at, reasonCategory: 'other'}]->(r:Report {
      id: toString(40000000 + n) + '-9f8e-4a7b-b6c5-' + toString(400000000000 + n * 7), closed: closed, disable: false,
      rule: 'latestReviewUpdatedAtRules', createdAt: at, updatedAt: CASE WHEN closed THEN reviewed ELSE at END})
    CREATE (r)-[:BELONGS_TO]->(p)
    FOREACH (_ IN CASE WHEN closed THEN [1] ELSE [] END |
      CREATE (moderator)-[:REVIEWED {createdAt: reviewed, updatedAt: reviewed, disable: false}]->(r))
  - |
    MATCH (admin:User {role: 'admin'})-[:WROTE]->(p:Post)
    WITH admin, p ORDER BY p.createdAt LIMIT 1
    SET p.pinned = true
    CREATE (admin)-[:PINNED {createdAt: p.createdAt}]->(p)
in_use:
  - MATCH (n:User|EmailAddress|Category|Migration) RETURN n
  - MATCH (:User)-[:AVATAR_IMAGE]->(n) RETURN n
  - MATCH ()-[r:FOLLOWS]->() RETURN r
  - MATCH (n:Post|Comment|Report) WHERE datetime(n.updatedAt) > datetime() - duration('P1Y') RETURN n
  - MATCH (n:Post)<-[:COMMENTS]-(c) WHERE datetime(c.updatedAt) > datetime() - duration('P1Y') RETURN DISTINCT n
  - MATCH (n:PasswordReset) WHERE n.issuedAt > datetime() - duration('P1Y') RETURN n
  - MATCH (n:Report) WHERE NOT n.closed RETURN n
  - MATCH (n:Post) WHERE n.pinned RETURN n
old:
  # What is next to a user who is still active, or to an open report, is in neither list. Nor is the image of an old
  # post: it has the label of an avatar, and a post has only one, so init does not take it along.
  - |
    WITH datetime() - duration('P1Y') AS cutoff
    MATCH (n:Post|Comment) WHERE datetime(n.updatedAt) < cutoff AND n.pinned IS NULL
      AND NOT EXISTS { (n)--(m) WHERE datetime(coalesce(m.lastActiveAt, m.updatedAt)) > cutoff }
      AND NOT EXISTS { (n)-[:COMMENTS*0..1]->(p:Post) WHERE p.pinned OR EXISTS { (p)--(:Report {closed: false}) } }
    RETURN n
  - MATCH (n:PasswordReset)<--(u:User) WHERE datetime(u.lastActiveAt) < datetime() - duration('P1Y') RETURN n
keys:
  User: [id, slug]
  Post: [id, slug]
  Comment: [id]
  Report: [id]
  Category: [id, slug]
  EmailAddress: [email]
  Image: [url]
secrets: [User.encryptedPassword, User.privateKey, EmailAddress.nonce]
