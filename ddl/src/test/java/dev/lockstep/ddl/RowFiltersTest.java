package dev.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testkit.TestDatabase;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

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
}
