/** The append-only log of each table's changes: how rows get into it, and how they are read. */
@NullMarked
package dev.lockstep.sink.changelog;

import org.jspecify.annotations.NullMarked;
