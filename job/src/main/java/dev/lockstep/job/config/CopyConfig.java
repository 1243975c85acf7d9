package dev.lockstep.job.config;

/**
 * How hard copies may work the source.
 *
 * @param tables how many are copied at once
 * @param connections how many readers each of them has
 */
public record CopyConfig(int tables, int connections) {}
