/** The tables that hold applied rows: where each stands, and how its files are read and written. */
@NullMarked
package dev.lockstep.sink.targets;

import org.jspecify.annotations.NullMarked;
