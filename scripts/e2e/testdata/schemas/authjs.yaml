# The sign-in store of a web application, with times as ISO text. Sessions and sign-in links that expired long ago are
# dead weight. Users and their linked accounts are still needed, however old emailVerified or a token's expires_at is.
project: Auth.js Neo4j adapter
source: nextauthjs/next-auth, packages/adapter-neo4j/src/index.ts
graph:
  - CREATE CONSTRAINT FOR (n:User) REQUIRE n.id IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Session) REQUIRE n.sessionToken IS UNIQUE
  - CREATE INDEX FOR (n:User) ON (n.email)
  - CREATE INDEX FOR (n:Account) ON (n.provider)
  - CREATE INDEX FOR (n:Account) ON (n.providerAccountId)
  - CREATE INDEX FOR (n:VerificationToken) ON (n.identifier)
  - CREATE INDEX FOR (n:VerificationToken) ON (n.token)
  # A third sign in by mail, the others through a provider. Each leaves a session behind now and then, until they quit.
  - |
    UNWIND range(0, 149) AS i
    WITH i, 1100 - i * 7 AS joined WHERE NOT 335 < joined < 415
    WITH i, joined, datetime({epochMillis: timestamp() - joined * 86400000 - i * 7919123 % 86400000}) AS first
    CREATE (u:User {id: toString(10000000 + i * 48271) + '-7a1c-4e2b-9d3f-' + toString(100000000000 + i * 104729),
      email: 'user' + i + '@example.org', name: CASE WHEN i % 3 > 0 THEN 'user ' + i END,
      image: CASE WHEN i % 3 > 0 AND i % 10 > 0 THEN 'https://example.org/avatars/' + i END,
      emailVerified: CASE WHEN i % 3 = 0 THEN toString(first) END})
    FOREACH (provider IN [[], ['github'], ['google']][i % 3] |
      CREATE (u)-[:HAS_ACCOUNT]->(:Account {provider: provider, providerAccountId: toString(5000000 + i * 3571),
        type: CASE provider WHEN 'google' THEN 'oidc' ELSE 'oauth' END, token_type: 'bearer', scope: 'profile email',
        access_token: 'made-up-access-' + i * 15485863,
        refresh_token: CASE provider WHEN 'google' THEN 'made-up-refresh-' + i * 32452843 END,
        id_token: CASE provider WHEN 'google' THEN 'made-up-identity-' + i * 49979687 END,
        expires_at: CASE provider WHEN 'google' THEN first.epochSeconds + 3600 END}))
    WITH i, u, joined
    UNWIND range(joined, CASE WHEN i % 4 = 0 THEN joined * 2 / 3 ELSE 0 END, -(70 + i % 60)) AS age
    WITH i, u, age - 30 AS expired WHERE NOT 345 < expired < 385
    CREATE (u)-[:HAS_SESSION]->(:Session {
      sessionToken: toString(20000000 + i * 48271) + '-5b2d-4c1a-8e6f-' + toString(200000000000 + expired * 104729),
      expires: toString(datetime({epochMillis: timestamp() - expired * 86400000 - i * 7919123 % 86400000}))})
  # Sign-in links that nobody followed.
  - |
    UNWIND range(0, 119) AS i
    WITH i, i * 9 - 1 AS expired WHERE NOT 345 < expired < 385
    CREATE (:VerificationToken {identifier: 'user' + (i * 21 % 180) + '@example.org',
      token: 'made-up-link-' + (i + 1) * 2654435761,
      expires: toString(datetime({epochMillis: timestamp() - expired * 86400000 - i * 7919123 % 43200000}))})
in_use:
  - MATCH (n:User) RETURN n
  - MATCH (n:Account) RETURN n
  - MATCH ()-[r:HAS_ACCOUNT]->() RETURN r
  - MATCH (n:Session|VerificationToken) WHERE datetime(n.expires) > datetime() - duration('P1Y') RETURN n
old:
  - MATCH (n:Session|VerificationToken) WHERE datetime(n.expires) < datetime() - duration('P1Y') RETURN n
keys:
  User: [id, email]
  Session: [sessionToken]
  VerificationToken: [token]
secrets: [Account.access_token, Account.refresh_token, Account.id_token]
