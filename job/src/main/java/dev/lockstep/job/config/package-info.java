/**
 * {@code lockstep.yaml}: from the file, through a form that can travel in a job graph, to typed
 * settings and connections to the source.
 */
@NullMarked
package dev.lockstep.job.config;

import org.jspecify.annotations.NullMarked;
