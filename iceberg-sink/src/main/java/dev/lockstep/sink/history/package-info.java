/** History tables, which keep every committed version of each row. */
@NullMarked
package dev.lockstep.sink.history;

import org.jspecify.annotations.NullMarked;
