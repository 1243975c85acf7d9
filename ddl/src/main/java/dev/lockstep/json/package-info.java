/** The one JSON dialect of every stored document. */
@NullMarked
package dev.lockstep.json;

import org.jspecify.annotations.NullMarked;
