package dev.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.source.Listing;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceObjectsTest {
  private static final TriggerOptions OPTIONS = WatchedDatabase.OPTIONS;

  private final TestDatabase database = TestPostgres.shared().newDatabase();
  private final List<Connection> connections = new ArrayList<>();
  private final String role = "role_" + database.name();

  @AfterEach
  void close() throws SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
    database.close();
  }

  /** Each copy and each batch asks for a listing. */
  @Test
  void listingOneTableDoesNotReadTheCatalogOnceForEveryPublishedTable() throws SQLException {
    asSuperuser("shop").install(OPTIONS);
    database.execute(
        """
        DO $$ BEGIN FOR i IN 1..40 LOOP
          EXECUTE format('CREATE TABLE t%s (id int); ALTER PUBLICATION lockstep_shop ADD TABLE t%1$s', i);
        END LOOP; END $$
        """);
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      Listing listing = new SourceCatalog(connection).listing("shop", Set.of(database.oid("t1")));
      ResultSet read =
          statement.executeQuery(
              "SELECT pg_stat_get_xact_tuples_returned('pg_proc'::regclass), count(*) FROM pg_proc");
      read.next();
      assertThat(listing.reporting()).isNotZero();
      assertThat(listing.tables()).containsOnlyKeys(database.oid("t1"));
      assertThat(read.getLong(1)).isLessThan(4 * read.getLong(2));
    }
  }

  @Test
  void lastMirrorRemovesEverythingAndRestoresIdentities() throws SQLException {
    database.execute(
        "CREATE TABLE t (a int NOT NULL); CREATE UNIQUE INDEX u ON t (a); ALTER TABLE t REPLICA IDENTITY USING INDEX u");
    SourceObjects first = asSuperuser("first");
    SourceObjects second = asSuperuser("second");
    assertThat(first.inspect()).isEqualTo(new Installation(false, 0, false, false, true, true));
    assertThat(first.install(OPTIONS)).isEqualTo(new Installation(true, 2, true, true, true, true));
    second.install(OPTIONS);
    first.publish(database.oid("t"), true);
    second.publish(database.oid("t"), true);

    first.uninstall();
    assertThat(identity("t")).isEqualTo("f");
    assertThat(second.published()).containsExactly(database.oid("t"));
    assertThat(second.inspect().triggers()).isTrue();

    second.uninstall();
    second.uninstall();
    assertThat(identity("t")).isEqualTo("i");
    assertNothingIsLeft();
  }

  @Test
  void secondInstallWritesNothing() throws SQLException {
    SourceObjects objects = asSuperuser("shop");
    objects.install(OPTIONS);
    String versions =
        "SELECT xmin FROM pg_proc WHERE proname = 'emit' UNION ALL SELECT xmin FROM lockstep.mirrors";
    List<String> before = database.queryColumn(versions);
    objects.install(OPTIONS);
    assertThat(database.queryColumn(versions)).isEqualTo(before);
  }

  @Test
  void mirrorsInstallAtOnce() throws Exception {
    List<Callable<Installation>> starts = new ArrayList<>();
    for (String mirror : List.of("a", "b", "c")) {
      SourceObjects objects = asSuperuser(mirror);
      starts.add(() -> objects.install(OPTIONS));
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<Installation> started : threads.invokeAll(starts)) {
      assertThat(started.get()).isEqualTo(new Installation(true, 2, true, true, true, true));
    }
    threads.shutdown();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE lockstep.voucher",
        "DROP TABLE lockstep.mirrors",
        "DROP SCHEMA lockstep CASCADE",
        "DROP PUBLICATION lockstep_shop",
        "ALTER EVENT TRIGGER lockstep_end DISABLE"
      })
  void damageIsHarmlessAndCanBeMendedOrRemoved(String damage) throws SQLException {
    SourceObjects objects = asSuperuser("shop");
    Installation whole = objects.install(OPTIONS);
    database.execute(
        damage, "CREATE TABLE t (a int)", "ALTER TABLE t ALTER a TYPE bigint", "DROP TABLE t");
    assertThat(objects.inspect()).isNotEqualTo(whole);
    assertThat(objects.install(OPTIONS)).isEqualTo(whole);

    database.execute(damage);
    objects.uninstall();
    assertNothingIsLeft();
  }

  @Test
  void ownerInstallsWithoutTriggersUntilTheScriptIsRun() throws SQLException {
    SourceObjects objects = asPlainRole("shop");
    database.execute(
        "ALTER DATABASE %s OWNER TO %s; CREATE TABLE t (a int); ALTER TABLE t OWNER TO %2$s"
            .formatted(database.name(), role));
    assertThat(objects.install(OPTIONS))
        .isEqualTo(new Installation(true, 2, false, true, true, false));
    objects.publish(database.oid("t"), true);

    database.execute(SourceObjects.setupScript("shop", role, OPTIONS));
    assertThat(objects.install(OPTIONS).triggers()).isTrue();
    assertThat(
            database.queryColumn(
                "SELECT DISTINCT proowner::regrole FROM pg_proc WHERE pronamespace = 'lockstep'::regnamespace"))
        .containsExactly(database.server().user());
    assertThat(objects.published()).containsExactly(database.oid("t"));

    objects.uninstall();
    assertThat(identity("t")).isEqualTo("d");
    assertNothingIsLeft();
  }

  @Test
  void plainRoleNeedsTheScriptAndGetsOnlyItsOwnMirror() throws SQLException {
    SourceObjects objects = asPlainRole("shop");
    database.execute(
        "CREATE TABLE t (a int)", "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO " + role);
    assertThat(objects.inspect().canInstall()).isFalse();
    assertThatThrownBy(() -> objects.install(OPTIONS))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("may not set");

    database.execute(SourceObjects.setupScript("shop", role, OPTIONS));
    asSuperuser("other").install(OPTIONS);
    assertThat(objects.install(OPTIONS))
        .isEqualTo(new Installation(true, 2, true, true, true, false));
    assertThat(objects.publish(database.oid("t"), true)).isTrue();

    Connection plain = connections.get(0);
    assertThat(new SourceCatalog(plain).identity(database.oid("t")))
        .contains(new Identity('f', List.of(), true, false, false));
    assertThatThrownBy(() -> new SourceObjects(plain, "other").publish(database.oid("t"), false))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("not set up for the role");
    for (String forbidden :
        List.of("INSERT INTO lockstep.voucher VALUES (1)", "SELECT lockstep.emit('{}')")) {
      assertThatThrownBy(() -> execute(plain, forbidden)).hasMessageContaining("permission denied");
    }
    assertThatCode(
            () ->
                execute(
                    plain,
                    "TABLE lockstep.voucher; TABLE lockstep.mirrors; TABLE lockstep.identities"))
        .doesNotThrowAnyException();
  }

  @Test
  void refusesANewerFormatAndAStrangersSchema() throws SQLException {
    SourceObjects objects = asSuperuser("shop");
    database.execute("CREATE SCHEMA lockstep CREATE TABLE mine (a int)");
    assertThatThrownBy(() -> objects.install(OPTIONS))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("did not make it");
    objects.uninstall();
    assertThat(database.queryLong("SELECT count(*) FROM lockstep.mine")).isZero();

    database.execute("CREATE FUNCTION lockstep.version() RETURNS int LANGUAGE sql AS 'SELECT 3'");
    assertThatThrownBy(() -> objects.install(OPTIONS))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("format 3");
  }

  @Test
  void publishGivesWayToALockAndRefusesToBreakUpdates() throws SQLException {
    SourceObjects objects = asSuperuser("shop");
    objects.install(OPTIONS);
    database.execute("CREATE TABLE t (a int); CREATE TABLE child () INHERITS (t)");
    long table = database.oid("t");
    assertThatThrownBy(() -> objects.publish(table, false))
        .isInstanceOfSatisfying(
            LockstepException.class, e -> assertThat(e.hint()).startsWith("Add a primary key"));
    try (Connection application = database.connect()) {
      execute(application, "BEGIN; TABLE t");
      assertThat(objects.publish(table, true)).isFalse();
      assertThat(objects.published()).isEmpty();
    }
    assertThat(objects.publish(table, true)).isTrue();
    assertThat(objects.published()).containsExactly(table);
    database.execute("DROP TABLE t CASCADE");
    assertThat(objects.publish(table, true)).isTrue();
    assertThat(objects.unpublish(table)).isTrue();
  }

  @Test
  void runsNoFunctionOfAnOwnerWhenItRestoresAnIdentity() throws SQLException {
    SourceObjects objects = asSuperuser("shop");
    objects.install(OPTIONS);
    database.execute(
        "CREATE TABLE t (a int NOT NULL); CREATE UNIQUE INDEX u ON t (a); ALTER TABLE t REPLICA IDENTITY USING INDEX u");
    objects.publish(database.oid("t"), true);
    database.execute(
        "CREATE FUNCTION probe(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1'",
        "DROP INDEX u; CREATE UNIQUE INDEX u ON t ((a + probe(1)))",
        "CREATE OR REPLACE FUNCTION probe(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RAISE 'the probe ran'; END $$");
    assertThat(objects.unpublish(database.oid("t"))).isTrue();
    assertThat(identity("t")).isEqualTo("d");
  }

  @Test
  void keepsFullWhileAnyMirrorHasBranches() throws SQLException {
    database.execute("CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE bare (a int)");
    List<SourceObjects> mirrors = List.of(asSuperuser("first"), asSuperuser("second"));
    for (SourceObjects objects : mirrors) {
      objects.install(OPTIONS);
      objects.keepFull(true);
      objects.publish(database.oid("t"), true);
      objects.publish(database.oid("bare"), true);
    }
    mirrors.get(0).keepFull(false);
    database.execute("ALTER TABLE t ADD b int");
    assertThat(identity("t")).isEqualTo("f");
    mirrors.get(1).keepFull(false);
    assertThat(identity("t")).isEqualTo("d");
    assertThat(identity("bare")).isEqualTo("f");
  }

  @Test
  void refusesToStopASubscriberToAllTables() throws SQLException {
    SourceObjects objects = asSuperuser("shop");
    database.execute("CREATE PUBLICATION everything FOR ALL TABLES");
    assertThatThrownBy(() -> objects.install(OPTIONS))
        .isInstanceOfSatisfying(
            LockstepException.class,
            e -> assertThat(e.summary()).contains("everything", "source.subscribers-prepared"));
    assertThat(objects.inspect().version()).isZero();
    assertThat(objects.install(new TriggerOptions(false, 1 << 20, true, true)).installed())
        .isTrue();
  }

  private void assertNothingIsLeft() {
    assertThat(
            database.queryColumn(
                "SELECT nspname FROM pg_namespace WHERE nspname = 'lockstep' UNION ALL SELECT evtname FROM pg_event_trigger UNION ALL SELECT pubname FROM pg_publication"))
        .isEmpty();
  }

  private String identity(String table) {
    return database.queryString(
        "SELECT relreplident FROM pg_class WHERE oid = " + database.oid(table));
  }

  private SourceObjects asSuperuser(String mirror) throws SQLException {
    return over(database.connect(), mirror);
  }

  private SourceObjects asPlainRole(String mirror) throws SQLException {
    database.execute("CREATE ROLE " + role + " LOGIN REPLICATION PASSWORD 'test'");
    return over(database.connect(role, "test"), mirror);
  }

  private SourceObjects over(Connection connection, String mirror) throws SQLException {
    connections.add(connection);
    return new SourceObjects(WatchedDatabase.pinned(connection), mirror);
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
