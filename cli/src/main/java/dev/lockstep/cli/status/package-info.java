/**
 * Where a mirror stands. It is read from the lake and the slot, never from the job, so it can be
 * had from any machine and while the job is down.
 */
@NullMarked
package dev.lockstep.cli.status;

import org.jspecify.annotations.NullMarked;
