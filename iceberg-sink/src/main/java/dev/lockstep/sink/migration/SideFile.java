package dev.lockstep.sink.migration;

import java.time.Instant;

/** A document that layout 1 kept as a file beside its tables. */
public record SideFile(String kind, String key, Instant writtenAt, String json) {}
