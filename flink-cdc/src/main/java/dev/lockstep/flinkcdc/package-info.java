/**
 * Reads the slot with the Flink CDC Postgres connector, for {@code source.reader: flink-cdc}.
 *
 * <p>It uses the connector's replication connection and decoder, and not its Flink source. That
 * source drops transaction boundaries and logical messages, resumes by row LSNs that are not
 * unique, and converts values with loss.
 */
@NullMarked
package dev.lockstep.flinkcdc;

import org.jspecify.annotations.NullMarked;
