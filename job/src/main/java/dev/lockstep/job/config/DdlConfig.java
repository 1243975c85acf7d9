package dev.lockstep.job.config;

/**
 * How schema changes are recorded and followed.
 *
 * @param includeQuery whether a record carries the statement's text, which may hold private values
 * @param maxMessageBytes the size past which a table is described again or copied
 */
public record DdlConfig(boolean includeQuery, int maxMessageBytes, OnDestructive onDestructive) {}
