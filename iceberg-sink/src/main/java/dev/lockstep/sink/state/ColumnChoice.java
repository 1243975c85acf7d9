package dev.lockstep.sink.state;

import java.util.Map;

/**
 * Which columns of a table are left out. It is kept by attribute number, so that no rename of a
 * column or of the table lets one in.
 *
 * @param table the source name under which the config gave the rule
 * @param leftOut each column's name when it was left out, by attribute number
 */
public record ColumnChoice(
    String schema, String table, ColumnRule rule, Map<Integer, String> leftOut) {}
