# A network of biomedical knowledge: genes, compounds, diseases and what links them. Nothing in it has a time, though
# some gene identifiers are large numbers, so nothing is old.
project: Hetionet
source: hetio/hetionet, hetnet/neo4j/types.tsv
graph:
  - CREATE CONSTRAINT FOR (n:Gene) REQUIRE n.identifier IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Compound) REQUIRE n.identifier IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Disease) REQUIRE n.identifier IS UNIQUE
  - CREATE CONSTRAINT FOR (n:Anatomy) REQUIRE n.identifier IS UNIQUE
  - CREATE CONSTRAINT FOR (n:SideEffect) REQUIRE n.identifier IS UNIQUE
  - CREATE CONSTRAINT FOR (n:BiologicalProcess) REQUIRE n.identifier IS UNIQUE
  - CREATE INDEX FOR (n:Gene) ON (n.name)
  - CREATE INDEX FOR (n:Compound) ON (n.name)
  - CREATE INDEX FOR (n:Disease) ON (n.name)
  - |
    UNWIND range(0, 39) AS i
    CREATE (:BiologicalProcess {identifier: 'GO:' + (9000000 + i * 37), name: 'process ' + i, source: 'source 1'}),
      (:SideEffect {identifier: 'C' + (9000000 + i * 53), name: 'side effect ' + i, source: 'source 2'})
  - |
    UNWIND range(0, 19) AS i
    CREATE (:Disease {identifier: 'DOID:' + (90000 + i * 71), name: 'disease ' + i, source: 'source 3'})
      -[:LOCALIZES_DlA {unbiased: false}]->
      (:Anatomy {identifier: 'UBERON:' + (9000000 + i * 19), name: 'organ ' + i, source: 'source 4'})
  - |
    UNWIND range(0, 239) AS i
    MATCH (p:BiologicalProcess {name: 'process ' + i % 40}), (a:Anatomy {name: 'organ ' + i * 7 % 20}),
      (d:Disease {name: 'disease ' + i / 3 % 20})
    CREATE (g:Gene {identifier: CASE WHEN i % 8 = 0 THEN 100100000 + i * 7919 ELSE 10 + i * 331 END, name: 'GENE' + i,
      description: CASE WHEN i % 15 > 0 THEN 'gene ' + i END, chromosome: toString(1 + i % 22), source: 'source 5',
      url: 'https://example.org/gene/' + i})
    CREATE (a)-[:EXPRESSES_AeG {unbiased: i % 2 = 0}]->(g)-[:PARTICIPATES_GpBP {unbiased: false}]->(p)
    FOREACH (_ IN CASE WHEN i % 3 = 0 THEN [1] ELSE [] END | CREATE (d)-[:ASSOCIATES_DaG {unbiased: false}]->(g))
  - |
    UNWIND range(0, 59) AS i
    MATCH (d:Disease {name: 'disease ' + i % 20}), (s:SideEffect {name: 'side effect ' + i * 3 % 40}),
      (g:Gene {name: 'GENE' + i * 4}), (other:Gene {name: 'GENE' + (i * 28 + 1) % 240})
    CREATE (c:Compound {identifier: 'DB' + (90000 + i * 13), name: 'compound ' + i, source: 'source 6'})
    CREATE (c)-[:TREATS_CtD {unbiased: false}]->(d), (c)-[:CAUSES_CcSE {unbiased: false}]->(s),
      (c)-[:BINDS_CbG {unbiased: false}]->(g), (g)-[:INTERACTS_GiG {unbiased: true}]->(other)
in_use:
  - MATCH (n) RETURN n
  - MATCH ()-[r]->() RETURN r
old: []
keys:
  Gene: [identifier]
  Compound: [identifier]
  Disease: [identifier]
