/**
 * Keeps a lake from growing: compacts, trims, expires and sweeps. Every step first looks whether it
 * has anything to do, so a tidy lake gets no commits.
 */
@NullMarked
package dev.lockstep.sink.upkeep;

import org.jspecify.annotations.NullMarked;
