/**
 * What a mirror stores beside its batches and rounds: notes, copies under way, leases and branches.
 */
@NullMarked
package dev.lockstep.sink.document;

import org.jspecify.annotations.NullMarked;
