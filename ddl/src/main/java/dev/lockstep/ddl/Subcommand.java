package dev.lockstep.ddl;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One step of a DDL command.
 *
 * @param name the column, constraint, label or setting; for a rename or a move, the new name
 * @param previous the name, type or value that it had before
 * @param definition PostgreSQL's own text for what it is now
 * @param column all of a column that is added or changes its type
 * @param columns the attribute numbers that it concerns
 */
public record Subcommand(
    Action action,
    ChangeClass changeClass,
    @Nullable String name,
    @Nullable String previous,
    @Nullable String definition,
    @Nullable Column column,
    List<Integer> columns) {

  /** What a step does. */
  public enum Action {
    CREATE,
    REPLACE,
    RENAME,
    SET_SCHEMA,
    DROP,
    TRUNCATE,
    ADD_COLUMN,
    DROP_COLUMN,
    RENAME_COLUMN,
    ALTER_TYPE,
    SET_DEFAULT,
    DROP_DEFAULT,
    SET_NOT_NULL,
    DROP_NOT_NULL,
    SET_GENERATION,
    ADD_CONSTRAINT,
    DROP_CONSTRAINT,
    RENAME_CONSTRAINT,
    VALIDATE_CONSTRAINT,
    SET_KEY,
    ADD_LABEL,
    RENAME_LABEL,
    ATTACH,
    DETACH,
    /** Changes the setting {@code name}, such as {@code owner}, to {@code definition}. */
    SET,
    /** Gives stored rows new values, by an expression that no catalog keeps. */
    REWRITE,
    OTHER;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * A column as it would be declared.
   *
   * @param expression its default, or what generates it
   * @param generated {@code stored}, {@code virtual}, {@code serial}, or for an identity column
   *     {@code always} or {@code by_default}
   */
  public record Column(
      String type,
      boolean notNull,
      @Nullable String expression,
      @Nullable String generated,
      @Nullable String collation) {}

  static Subcommand of(Action action, ChangeClass changeClass) {
    return new Subcommand(action, changeClass, null, null, null, null, List.of());
  }

  Subcommand named(@Nullable String now, @Nullable String before) {
    return new Subcommand(action, changeClass, now, before, definition, column, columns);
  }

  Subcommand defined(@Nullable String text) {
    return new Subcommand(action, changeClass, name, previous, text, column, columns);
  }

  Subcommand declaring(Column declared) {
    return new Subcommand(action, changeClass, name, previous, definition, declared, columns);
  }

  Subcommand on(List<Integer> numbers) {
    return new Subcommand(action, changeClass, name, previous, definition, column, numbers);
  }

  Subcommand classed(ChangeClass other) {
    return new Subcommand(action, other, name, previous, definition, column, columns);
  }
}
