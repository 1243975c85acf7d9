/**
 * Commits a batch. One row in {@code batches} decides it; changelogs and watermarks follow from
 * that row, each idempotently, so recovery only ever rolls forward.
 */
@NullMarked
package dev.lockstep.sink.commit;

import org.jspecify.annotations.NullMarked;
