/** The benchmark: its scenarios, its contenders, each in a process of its own, and its checks. */
@NullMarked
package dev.lockstep.bench;

import org.jspecify.annotations.NullMarked;
