/**
 * All that knows layout 1: how it is read until a job first starts, and how it becomes layout 2.
 */
@NullMarked
package dev.lockstep.sink.migration;

import org.jspecify.annotations.NullMarked;
