package dev.lockstep.ddl;

import dev.lockstep.core.source.TableDescription;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A rule's {@code where}, as the row filter of the mirror's publication. */
public final class RowFilters {
  /** The first major version that has row filters. */
  public static final int FIRST_VERSION = 15;

  public static final String RULES =
      "compare the table's columns, as in region = 'eu', with no semicolon, backslash, comment, subquery or qualified name";

  // These patterns mean the same to Java and to PostgreSQL, whose function filter has the last
  // word.
  private static final String NEVER = "\\\\|\"\"";
  private static final String QUOTED = "'[^']*'|\"[^\"]*\"";
  private static final String UNQUOTED =
      "[;$'\"]|--|/[*]|[.](?![0-9])|(?<![a-z0-9_])(tables?|select|uescape)(?![a-z0-9_])";

  static final Map<String, String> PLACEHOLDERS =
      Map.of(
          "never", Sql.literal(NEVER),
          "quoted", Sql.literal(QUOTED),
          "unquoted", Sql.literal(UNQUOTED),
          "rules", Sql.literal(RULES));

  /**
   * A division by anything but a number other than zero, or a cast that parses a column's value.
   */
  private static final Pattern FALLIBLE =
      Pattern.compile(
          "[/%](?!\\s*-?[0.]*[1-9])|(?<!')::(?!\\s*(text|varchar|date)\\b)|\\bcast\\s*\\((?!\\s*')",
          Pattern.CASE_INSENSITIVE);

  private static final String STORED =
      "SELECT pg_get_expr(r.prqual, r.prrelid) FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid"
          + " WHERE p.pubname = ? AND r.prrelid = ?::oid";

  private RowFilters() {}

  /** Whether a text can be nothing but one condition, wherever it is put. */
  public static boolean isPlain(String condition) {
    return !Pattern.compile(NEVER).matcher(condition).find()
        && !Pattern.compile(UNQUOTED, Pattern.CASE_INSENSITIVE)
            .matcher(condition.replaceAll(QUOTED, " "))
            .find();
  }

  /**
   * Whether a condition has one of the usual ways to raise an error, at which the sender would stop
   * for good.
   */
  public static boolean canFail(String condition) {
    return FALLIBLE
        .matcher(
            Pattern.compile(QUOTED)
                .matcher(condition)
                .replaceAll(quoted -> quoted.group().substring(0, 1)))
        .find();
  }

  /** A leaf's filter as PostgreSQL prints it, under its columns' present names. */
  public static Optional<String> stored(Connection source, String publication, long leaf)
      throws SQLException {
    try (PreparedStatement statement = source.prepareStatement(STORED)) {
      statement.setString(1, publication);
      statement.setLong(2, leaf);
      try (ResultSet row = statement.executeQuery()) {
        return row.next() ? Optional.ofNullable(row.getString(1)) : Optional.empty();
      }
    }
  }

  /**
   * Why PostgreSQL would not take a filter, as far as this role can find out. It is tried on a
   * publication that is never committed, and any role can at least have it parsed.
   */
  public static Optional<String> objection(
      Connection source, TableDescription table, String condition) throws SQLException {
    String name = Sql.qualified(table.schema(), table.name());
    for (String trial :
        List.of(
            "PREPARE lockstep_check AS SELECT FROM %s WHERE (%s); DEALLOCATE lockstep_check",
            "CREATE PUBLICATION \"lockstep check\" FOR TABLE ONLY %s WHERE (%s) WITH (publish = 'insert', publish_via_partition_root)")) {
      try (Statement statement = source.createStatement()) {
        statement.setEscapeProcessing(false);
        try {
          statement.execute(
              "BEGIN; SET LOCAL lock_timeout = '100ms'; " + trial.formatted(name, condition));
        } catch (SQLException e) {
          String state = String.valueOf(e.getSQLState());
          if (state.matches("(0A|22|42).*") && !state.equals("42501")) {
            return String.valueOf(e.getMessage())
                .lines()
                .map(line -> line.replaceFirst("^\\s*\\S+: ", ""))
                .findFirst();
          }
        } finally {
          statement.execute("ROLLBACK");
        }
      }
    }
    return Optional.empty();
  }
}
