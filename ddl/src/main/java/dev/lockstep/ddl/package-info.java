/**
 * What a table looks like, and how DDL changes it. Knows neither Flink nor Iceberg. Tables are
 * identified by OID and columns by attribute number, so names are free to change.
 */
@NullMarked
package dev.lockstep.ddl;

import org.jspecify.annotations.NullMarked;
