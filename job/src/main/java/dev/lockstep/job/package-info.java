/** The Flink job: its topology, and the ways to run it. */
@NullMarked
package dev.lockstep.job;

import org.jspecify.annotations.NullMarked;
