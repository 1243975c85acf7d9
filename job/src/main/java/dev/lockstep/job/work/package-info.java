/** Decides what to copy, apply and tidy, and when. It learns what became of that from the lake. */
@NullMarked
package dev.lockstep.job.work;

import org.jspecify.annotations.NullMarked;
