/**
 * Rounds of apply. A plan names a batch and some tables, those are applied in parallel, and a
 * finisher gives targets their names and views and records where they stand.
 */
@NullMarked
package dev.lockstep.sink.round;

import org.jspecify.annotations.NullMarked;
