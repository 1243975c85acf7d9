/**
 * SQL over the lake without a server. Iceberg plans the files, and an embedded DuckDB reads them as
 * plain Parquet, so that no extension has to be downloaded.
 */
@NullMarked
package dev.lockstep.cli.query;

import org.jspecify.annotations.NullMarked;
