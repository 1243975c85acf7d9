/** The lake at an earlier moment: for a query, or fixed as a tag on every target. */
@NullMarked
package dev.lockstep.sink.past;

import org.jspecify.annotations.NullMarked;
