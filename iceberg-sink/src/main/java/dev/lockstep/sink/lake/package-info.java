/** Where a mirror's tables and files are, and how they are read, written and committed. */
@NullMarked
package dev.lockstep.sink.lake;

import org.jspecify.annotations.NullMarked;
