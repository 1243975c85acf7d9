package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.Lake;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules that keep, retype and describe rows. */
class TreatmentTest {
  @TempDir private Path folder;

  @Test
  void keptPartitionsAndHistoriesOutlastCopiesAndChangesOfType() {
    try (Mirror mirror =
        new Mirror(
            folder,
            "CREATE TABLE e (day int PRIMARY KEY, n int, f float8 DEFAULT 12000000, at timestamp DEFAULT '2026-03-01 14:30', b text DEFAULT 'true') PARTITION BY LIST (day)",
            "CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1, 3); CREATE TABLE e2 PARTITION OF e FOR VALUES IN (2)",
            "INSERT INTO e VALUES (1, 10), (2, 20)")) {
      mirror
          .configure(
              mirror.database().url(),
              "tables: {public.e: {removed-partitions: keep, history: true}}")
          .must("sync");
      mirror
          .database()
          .execute(
              "UPDATE e SET n = 0; UPDATE e SET n = day + 10; INSERT INTO e VALUES (3, 30)",
              "DROP TABLE e1",
              "ALTER TABLE e ALTER b DROP DEFAULT, ALTER f TYPE int, ALTER at TYPE date, ALTER b TYPE bool USING b::bool",
              "ALTER TABLE e ALTER n TYPE bigint; ALTER TABLE e RENAME n TO m; ALTER TABLE e RENAME TO f");
      mirror.must("sync");

      assertThat(mirror.rows("SELECT day, m FROM public_live.f ORDER BY 1"))
          .containsExactly("1,11", "2,12", "3,30");
      assertThat(mirror.rows("SELECT DISTINCT f.f, \"at\", b FROM public_live.f"))
          .containsExactly("12000000,2026-03-01,true");
      assertThat(
              mirror.rows(
                  "SELECT day, m, _valid_to IS NULL FROM public_history.f ORDER BY day, _valid_from"))
          .containsExactly("1,10,false", "1,11,true", "2,20,false", "2,12,true", "3,30,true");
      mirror.must("verify");
    }
  }

  @Test
  void typesAndCommentsFollowTheirColumns() {
    try (Mirror mirror =
        new Mirror(
            folder,
            "CREATE TABLE t (id uuid PRIMARY KEY, at time, price money, rate numeric, tags int[])",
            "INSERT INTO t VALUES ('ffffffff-0000-0000-0000-000000000001', '24:00', -1234.5, 0.00001, '{1}')",
            "COMMENT ON TABLE t IS 'Prices'; COMMENT ON COLUMN t.at IS 'Soon gone'")) {
      assertThat(mirror.must("check").out()).contains("public.t.price", "public.t.rate");
      String rule =
          "tables: {public.t: {types: {id: uuid, at: time, price: decimal(19,2), rate: 'decimal(9, 4)', tags: string}}}";
      mirror.configure(mirror.database().url(), rule).must("sync");
      mirror
          .database()
          .execute(
              "ALTER TABLE t RENAME price TO cost; UPDATE t SET rate = 2",
              "INSERT INTO t VALUES ('00000000-0000-0000-0000-000000000002', '12:30:01.5', 1, 0.00001, NULL)",
              "COMMENT ON COLUMN t.at IS NULL; COMMENT ON COLUMN t.cost IS 'Net'");
      mirror.must("sync");

      assertThat(
              mirror.rows(
                  "SELECT typeof(id), \"at\", _exact.\"at\", cost * rate, _exact.rate, tags FROM public.t ORDER BY cost"))
          .containsExactly(
              "UUID,23:59:59.999999,24:00:00,-2469.000000,,{1}",
              "UUID,12:30:01.5,,0.000000,0.00001,");
      mirror.must("verify");
      try (Lake lake = mirror.lake()) {
        Table target = lake.load(TableIdentifier.of("public", "t"));
        assertThat(target.properties()).containsEntry("comment", "Prices");
        assertThat(target.schema().findField("cost").doc()).isEqualTo("Net");
        assertThat(target.schema().findField("at").doc()).isNull();
      }
    }
  }

  @Test
  void aVariantIsQueriedByItsFieldsAndGoesBackExactly() {
    try (Mirror mirror =
        new Mirror(
            folder,
            "CREATE TABLE t (id int PRIMARY KEY, n int, doc jsonb); ALTER TABLE t ALTER doc SET STORAGE EXTERNAL",
            """
            INSERT INTO t (id, doc) VALUES (1, '{"total": 1.50, "a": [null, true, "x\\u001b\\n", 0.001, 9007199254740993]}'),
              (2, '{"total": 1e40}'), (3, (repeat('[', 200) || repeat(']', 200))::jsonb), (4, NULL), (7, 'null'),
              (5, jsonb_build_object('total', 2, 'long', repeat('z', 9000)))
            """)) {
      mirror
          .configure(
              mirror.database().url(), "tables: {public.t: {history: true, types: {doc: variant}}}")
          .must("sync");
      mirror
          .database()
          .execute(
              "UPDATE t SET n = 1 WHERE id = 5; INSERT INTO t VALUES (6, 0, '{\"total\": 4}')");
      mirror.must("sync", "--no-apply");
      assertThat(
              mirror.rows(
                  "SELECT sum(doc.total::decimal(9, 2)), count(_exact.doc) FROM public_live.t WHERE id <> 2"))
          .containsExactly("7.50,2");
      assertThat(
              mirror.rows(
                  "SELECT doc.total::int FROM public_changes.t WHERE _op = 'I' ORDER BY _seq"))
          .containsExactly("2", "4");
      String moment = mirror.now();
      List<String> texts =
          mirror
              .database()
              .query("SELECT coalesce(replace(doc::text, '\\', '\\\\'), '\\N') FROM t ORDER BY id")
              .stream()
              .map(row -> row.get(0))
              .toList();
      mirror.database().execute("DELETE FROM t WHERE id < 6");
      mirror.must("sync");

      mirror.must("verify");
      assertThat(mirror.rows("SELECT count(*) FROM public_history.t WHERE doc.long IS NOT NULL"))
          .containsExactly("2");
      assertThat(
              mirror
                  .must(
                      "query",
                      "--as-of",
                      moment,
                      "--format",
                      "copy",
                      "SELECT doc, _exact FROM public.t ORDER BY id")
                  .out()
                  .lines())
          .containsExactlyElementsOf(texts);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          t: {mask-columns: {emial: redact}} | did you mean email
          t: {mask-columns: {email: hash}} | needs a secret
          t: {mask-columns: {email: blur}} | is not a mask
          t: {mask-columns: {id: redact}} | a key cannot have this mask
          t: {types: {emial: string}} | did you mean email
          t: {types: {email: uuid}} | cannot be uuid
          keyless: {types: {doc: variant}} | cannot be variant
          t: {types: {id: "decimal(39,2)"}} | Iceberg has no
          t: {where: "emial = ''"} | "emial" does not exist
          t: {where: "id > random()"} | refuses the where of public.t
          t: {where: "true); DROP TABLE t; --"} | not one plain condition
          t: {where: "100 / id > 1"}             | fail at some row
          t: {where: "email::int = 1"}           | fail at some row
          keyless: {history: true} | public.keyless has no key
          """)
  void aWrongRuleIsRefusedBeforeAnythingIsWritten(String rule, String message) {
    try (Mirror mirror =
        new Mirror(
            folder,
            "CREATE TABLE t (id int PRIMARY KEY, email text); CREATE TABLE keyless (id int, doc jsonb)")) {
      Outcome outcome =
          mirror.configure(mirror.database().url(), "tables: {public." + rule + "}").run("sync");

      assertThat(outcome.exitCode()).isNotZero();
      assertThat(outcome.err()).contains(message);
      assertThat(folder.resolve("lake")).doesNotExist();
      assertThat(mirror.database().queryLong("SELECT count(*) FROM pg_publication")).isZero();
    }
  }
}
