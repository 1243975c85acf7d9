"""Arguments: a table's metadata file, then queries of "t". Prints a line of rows for each query."""

import sys

import polars

metadata, *queries = sys.argv[1:]
for sql in queries:
    try:
        rows = polars.SQLContext(t=polars.scan_iceberg(metadata)).execute(sql).collect().rows()
        print("|".join(" ".join("NULL" if v is None else str(v) for v in row) for row in rows))
    except Exception as error:
        print("error:", repr(error))
