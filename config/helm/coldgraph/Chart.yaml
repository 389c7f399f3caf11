apiVersion: v2
name: coldgraph
description: Moves old Neo4j data into Elasticsearch, and serves any range of it as a snapshot that expires.
type: application
# scripts/release sets both to the release's version.
version: 0.0.0
appVersion: 0.0.0
kubeVersion: ">=1.30.0-0"
keywords: [neo4j, elasticsearch, archive]
