/**
 * One view of a table's rows, whether they are in a changelog, in a target or in the source's text.
 */
@NullMarked
package dev.lockstep.sink.row;

import org.jspecify.annotations.NullMarked;
