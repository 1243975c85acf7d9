/**
 * Parquet files, written and read a page at a time. Parquet's own column writers and readers do a
 * dozen steps for each value, which was most of a mirror's CPU time. Here a value is only put into
 * a buffer or taken from one, and the rest is done for a whole page in tight loops. File structure,
 * footers and the shredding of nested values stay with the libraries.
 */
@NullMarked
package dev.lockstep.sink.parquet;

import org.jspecify.annotations.NullMarked;
