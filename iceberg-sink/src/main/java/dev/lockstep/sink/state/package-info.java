/**
 * The immutable values that a mirror stores about itself. Capture owns {@link
 * dev.lockstep.sink.state.Batch} and apply owns {@link dev.lockstep.sink.state.Round}; each reads
 * the other's from the lake. Their JSON is part of the stored layout.
 */
@NullMarked
package dev.lockstep.sink.state;

import org.jspecify.annotations.NullMarked;
