"""What a user would write instead of coldgraph: the official clients at their fastest, with no safety."""

import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

import neo4j
from elasticsearch import Elasticsearch, helpers
from elasticsearch.serializer import OrjsonSerializer

DUE = {
    "n": "MATCH (n:DATA) WHERE n.inSightsTime < $cutoff RETURN id(n), n.inSightsTime, properties(n), labels(n)",
    "r": "MATCH (a)-[r]->(b) WHERE a.inSightsTime < $cutoff OR b.inSightsTime < $cutoff "
    "RETURN id(r), b.inSightsTime, properties(r), [type(r), id(a), id(b)]",
}


def documents(index: str, cutoff: int) -> Iterator[dict[str, Any]]:
    driver = neo4j.GraphDatabase.driver(
        os.environ["COLDGRAPH_TEST_NEO4J_URL"],
        auth=("neo4j", os.environ["COLDGRAPH_TEST_NEO4J_PASSWORD"]),
        notifications_min_severity="OFF",
    )
    with driver, driver.session(fetch_size=10_000) as session:
        for kind, query in DUE.items():
            for number, at, properties, meta in session.run(query, cutoff=cutoff):
                source = {"time": at, "properties": properties, "meta": meta}
                yield {"_index": index, "_id": f"{kind}{number}-{at}", "_source": source}


def main(cutoff: int) -> None:
    url = os.environ["COLDGRAPH_TEST_ELASTICSEARCH_URL"]
    archive = Elasticsearch(url, serializer=OrjsonSerializer(), request_timeout=120)
    index = f"peer-{time.time_ns()}"
    start = time.monotonic()
    archive.indices.create(
        index=index,
        settings={"refresh_interval": -1, "number_of_replicas": 0},
        mappings={"dynamic": False, "properties": {"time": {"type": "long"}}},
    )
    try:
        results = helpers.parallel_bulk(archive, documents(index, cutoff), thread_count=2, chunk_size=5000)
        entities = sum(ok for ok, _ in results)
        print(json.dumps({"entities": entities, "copy": time.monotonic() - start}))
    finally:
        archive.indices.delete(index=index)


if __name__ == "__main__":
    main(int(sys.argv[1]))
