/**
 * The {@code lockstep} command, one class for each subcommand. Results go to stdout, and all else
 * to stderr.
 */
@NullMarked
package dev.lockstep.cli;

import org.jspecify.annotations.NullMarked;
