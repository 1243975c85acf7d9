package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

class CheckTest {
  @TempDir Path folder;

  @Test
  void listsWhatItWouldInstallAndChangesNothing() {
    try (Mirror mirror =
        new Mirror(
            folder, "CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE log (line text)")) {
      assertThat(mirror.must("check").out())
          .contains(
              "Mirroring 2 tables",
              "replication slot lockstep_test",
              "event triggers",
              "REPLICA IDENTITY FULL on public.log",
              "max_slot_wal_keep_size",
              "SET UNLOGGED")
          .doesNotContain("public.orders", "warning:");
      assertThat(mirror.database().queryColumn("SELECT nspname FROM pg_namespace"))
          .doesNotContain("lockstep");
      assertThat(folder.resolve("lake")).doesNotExist();
    }
  }

  @Test
  void writeNamesWhatTheCatalogRefuses() {
    try (Mirror mirror = new Mirror(folder, "CREATE TABLE t (id int PRIMARY KEY)")) {
      assertThat(mirror.must("check", "--write").out()).contains("Ready for");

      mirror.configure(
          mirror.database().url(),
          "lake: {catalog: {type: jdbc, uri: 'jdbc:sqlite:%1$s/other.db', warehouse: 'file://%1$s', table-override.gc.enabled: false}}"
              .formatted(folder));

      assertThat(mirror.must("check").out()).contains("Ready for");
      assertThat(mirror.must("check", "--write").out())
          .contains("advice: the catalog expires snapshots");

      mirror.configure(
          mirror.database().url(),
          "lake: {catalog: {type: jdbc, uri: 'jdbc:sqlite:%s/other.db', warehouse: 'file:///dev/null/lake'}}"
              .formatted(folder));

      assertThat(mirror.run("check", "--write").out())
          .contains("error: cannot create a table", "Not ready");
    }
  }

  @Test
  void troubleWithATableIsAWarning() {
    try (Mirror mirror =
        new Mirror(
            folder,
            """
            CREATE TABLE keyless (n int);
            CREATE TABLE whole (n int); ALTER TABLE whole REPLICA IDENTITY FULL;
            CREATE TABLE users (id int PRIMARY KEY, password text);
            CREATE TABLE sums (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
            CREATE UNLOGGED TABLE cache (id int PRIMARY KEY)
            """)) {
      mirror.configure(
          mirror.database().url(),
          """
            replica-identity: never
            exclude: [public.user_list]
          tables:
            public.users: {keep-columns: [id, pasword]}
          """);
      String report = mirror.must("check").out();

      assertThat(report)
          .contains("Mirroring 3 tables", "never: public.keyless\n", "not mirrored: public.cache\n")
          .contains("no table: public.user_list\nhint:    did you mean public.users?")
          .contains("no column: public.users.pasword\nhint:    did you mean password?")
          .doesNotContain("FULL on");
      assertThat(report.contains("public.sums.twice"))
          .isEqualTo(TestPostgres.shared().majorVersion() < 18);
    }
  }

  @Test
  void leavingOutAKeyIsRefusedUnlessAMigrationMadeItOne() {
    try (Mirror mirror =
        new Mirror(
            folder, "CREATE TABLE t (id int PRIMARY KEY, code int); INSERT INTO t VALUES (1, 7)")) {
      String url = mirror.database().url();
      Outcome refused =
          mirror.configure(url, "tables: {public.t: {leave-out-columns: [id]}}").run("sync");
      assertThat(refused.exitCode()).isEqualTo(1);
      assertThat(refused.err()).contains("a key cannot be left out: public.t.id");

      mirror.configure(url, "tables: {public.t: {leave-out-columns: [code]}}").must("sync");
      mirror
          .database()
          .execute(
              "ALTER TABLE t DROP CONSTRAINT t_pkey",
              "ALTER TABLE t ADD PRIMARY KEY (code)",
              "UPDATE t SET id = 2");
      assertThat(mirror.must("sync").err()).contains("have become keys");
      assertThat(mirror.must("query", "--format", "csv", "FROM public.t").out().lines())
          .containsExactly("id", "2");
    }
  }

  @Test
  void eachCureForARoleWorks() {
    try (Mirror mirror =
        new Mirror(
            folder,
            "CREATE TABLE notes (id int PRIMARY KEY); ALTER TABLE notes ENABLE ROW LEVEL SECURITY")) {
      mirror.configure(mirror.newRole(""), "");
      List<String> cures =
          List.of(
              "ALTER ROLE " + mirror.role() + " REPLICATION;",
              "GRANT pg_read_all_data TO " + mirror.role() + ";",
              "ALTER ROLE " + mirror.role() + " BYPASSRLS;");
      Outcome before = mirror.run("check");
      assertThat(before.exitCode()).isEqualTo(1);
      assertThat(before.out())
          .contains(cures)
          .contains("may not set the database up", "does not own");

      cures.forEach(mirror.database()::execute);
      mirror.database().execute(mirror.must("setup", "--print").out());
      assertThat(mirror.must("check").out())
          .doesNotContain("warning:", "cannot create event triggers");
    }
  }

  @Test
  void namesWhatWouldHoldUpTheSlotOrTheStream() throws SQLException {
    TestDatabase ascii =
        TestPostgres.shared().newDatabase("ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0");
    try (Mirror mirror =
            new Mirror(
                ascii,
                folder,
                "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION everything FOR ALL TABLES");
        Connection open = ascii.connect()) {
      open.setAutoCommit(false);
      open.createStatement().execute("INSERT INTO t VALUES (1)");
      String pid = "pid " + open.unwrap(PGConnection.class).getBackendPID();

      await()
          .untilAsserted(
              () ->
                  assertThat(mirror.run("check").out())
                      .contains(pid, "SQL_ASCII", "lockstep: everything"));
      open.rollback();
      assertThat(mirror.run("sync").err()).contains("error: these publications send all tables");
      assertThat(ascii.query("SELECT FROM pg_namespace WHERE nspname = 'lockstep'")).isEmpty();
      mirror.configure(ascii.url(), "  subscribers-prepared: true").must("sync");
    }
  }

  @Test
  void aServerThatCannotReplicateStopsTheStart() throws IOException {
    try (LocalPostgres server =
        LocalPostgres.start(
            Map.of("wal_level", "replica", "max_replication_slots", "0", "max_wal_senders", "0"))) {
      Mirror mirror = new Mirror(TestPostgres.of(server).newDatabase(), folder);
      Outcome sync = mirror.run("sync");

      assertThat(sync.exitCode()).isEqualTo(1);
      assertThat(sync.err())
          .contains(
              "SET wal_level = logical", "SET max_replication_slots = 4", "SET max_wal_senders = 4")
          .doesNotContain("\tat ");
      assertThat(folder.resolve("lake")).doesNotExist();

      Files.createFile(server.dataDirectory().resolve("standby.signal"));
      server.restart();
      assertThat(mirror.run("check").out()).contains("the server is a standby");
    }
  }

  @Test
  void anotherDatabasesSlotIsNeitherUsedNorDropped() {
    try (Mirror mirror = new Mirror(folder);
        TestDatabase other = TestPostgres.shared().newDatabase()) {
      String slot = mirror.config().resolve().slotName();
      other.execute("SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");

      assertThat(mirror.run("check").out()).contains("belongs to the database " + other.name());
      mirror.must("drop", "--yes");
      assertThat(other.queryColumn("SELECT slot_name FROM pg_replication_slots")).contains(slot);
    }
  }
}
