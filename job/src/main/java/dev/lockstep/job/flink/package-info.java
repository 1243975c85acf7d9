/** The sources, operators and serializers of the job. They are thin: the work is plain Java. */
@NullMarked
package dev.lockstep.job.flink;

import org.jspecify.annotations.NullMarked;
