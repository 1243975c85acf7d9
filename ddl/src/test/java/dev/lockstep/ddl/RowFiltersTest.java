package dev.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testkit.TestDatabase;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The function that sets a filter runs with the installer's rights, and trusts no caller. */
class RowFiltersTest {
  @Test
  void takesOnePlainConditionAndNothingElse() throws SQLException {
    try (WatchedDatabase watched = new WatchedDatabase()) {
      TestDatabase database = watched.database;
      database.execute(
          "CREATE DOMAIN own AS int; CREATE TABLE other (id int PRIMARY KEY)",
          "CREATE TABLE t (id int PRIMARY KEY, note text, mine own)");
      long table = database.oid("t");
      String kept = "note <> 'select; -- it''s text'";
      watched.objects.publishFiltered(table, true, kept);

      for (String condition :
          List.of(
              "true); DROP TABLE public.other; --",
              "true), TABLE other WHERE (true",
              "id IN (SELECT 1)",
              "id = '1'::public.own",
              "id = 1 /* */",
              "note = $$a$$",
              "note = E'\\''",
              "mine = '1'",
              "t = '(1,a,1)'")) {
        assertThatThrownBy(
                () ->
                    database.execute(
                        "SELECT lockstep.filter('shop', %s, %s)"
                            .formatted(table, Sql.literal(condition))))
            .as(condition)
            .hasStackTraceContaining("ERROR: the row filter of public.t ");
      }
      assertThat(RowFilters.stored(watched.connection, "lockstep_shop", table))
          .contains("(" + kept + "::text)");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          id % 2 = 0 AND n / 0.5 > 1                   | false
          note LIKE '%/%::int' AND "a/b" = 1           | false
          at::date > '2026-01-01'::timestamp           | false
          n::text = '1' AND n = CAST('1' AS int)       | false
          total / count > 1                            | true
          id % 0 = 1                                   | true
          (doc ->> 'tenant')::int = 7                  | true
          "Code" :: uuid IS NULL                       | true
          CAST (code AS int) = 1                       | true
          """)
  void knowsTheUsualWaysToFail(String condition, boolean fallible) {
    assertThat(RowFilters.canFail(condition)).isEqualTo(fallible);
  }
}
