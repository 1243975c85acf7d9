/** A mirror of a small bank, from start to end in one command. */
@NullMarked
package dev.lockstep.cli.demo;

import org.jspecify.annotations.NullMarked;
