/** Finds out, on scratch tables, what a catalog and its store allow. */
@NullMarked
package dev.lockstep.sink.trial;

import org.jspecify.annotations.NullMarked;
