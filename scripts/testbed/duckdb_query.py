"""Runs SQL in a new DuckDB database in memory, and prints the rows of the last statement as a JSON list of objects."""

import json
import math
import re
import sys

import duckdb  # type: ignore[import-not-found, unused-ignore]

# Python's own types for all else would lose years past 9999, and JSON has no place for them.
PLAIN_TYPE = re.compile(r"(BOOLEAN|VARCHAR|DOUBLE|FLOAT|U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT))(\[\])?")


def for_json(value: object) -> object:
    """Spells out the floats that JSON does not have."""
    if isinstance(value, list):
        return [for_json(element) for element in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def main(sql: str) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    result = database.sql(sql)
    columns = [
        f"#{position}" if PLAIN_TYPE.fullmatch(str(column_type)) else f"#{position}::VARCHAR"
        for position, column_type in enumerate(result.types, start=1)
    ]
    rows = result.project(", ".join(columns)).fetchall()
    json.dump([dict(zip(result.columns, map(for_json, row), strict=True)) for row in rows], sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
