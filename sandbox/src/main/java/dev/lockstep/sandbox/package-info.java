/** A PostgreSQL server that lives for one demo or one test run, and leaves nothing behind. */
@NullMarked
package dev.lockstep.sandbox;

import org.jspecify.annotations.NullMarked;
