/** Plain SQL on the source. */
@NullMarked
package dev.lockstep.job.sql;

import org.jspecify.annotations.NullMarked;
