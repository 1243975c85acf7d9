package dev.lockstep.branch;

import static dev.lockstep.branch.TestBranches.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.branch.report.Conflict;
import dev.lockstep.branch.report.Merge;
import dev.lockstep.branch.report.RenumberedKey;
import dev.lockstep.branch.report.Resolution;
import dev.lockstep.branch.report.Status;
import dev.lockstep.branch.report.Strategy;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.upkeep.MergeErasure;
import dev.lockstep.sink.upkeep.Purges;
import dev.lockstep.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Ways in which a branch could hurt the application, over the life of one branch. */
@Tag("faults")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ApplicationTest {
  private static final String SCHEMA =
      """
      CREATE ROLE "$owner"; CREATE ROLE "$clerk";
      DO 'BEGIN EXECUTE format(''
        ALTER DATABASE %1$I OWNER TO "$owner"; REVOKE TEMPORARY ON DATABASE %1$I FROM PUBLIC;
        GRANT CREATE ON DATABASE %1$I TO "$clerk"; ALTER DATABASE %1$I SET search_path = public, "a, b";
        ALTER ROLE "$clerk" IN DATABASE %1$I SET work_mem = 77'', current_database()); END';
      GRANT CREATE ON SCHEMA public TO "$owner";
      SET ROLE "$owner";
      CREATE TABLE invoices (invoice_id serial PRIMARY KEY, tenant text);
      CREATE TABLE tags (id serial PRIMARY KEY, label text);
      CREATE TABLE files (name text PRIMARY KEY, owner_id bigint, "linkedIds" int[], note text);
      CREATE TABLE totals (invoice_id text PRIMARY KEY, amount int);
      CREATE TABLE parts (total text REFERENCES totals, what text PRIMARY KEY);
      CREATE TABLE coded (code int NOT NULL UNIQUE); ALTER TABLE coded REPLICA IDENTITY USING INDEX coded_code_key;
      CREATE TABLE chosen (id int PRIMARY KEY); ALTER TABLE chosen REPLICA IDENTITY FULL;
      CREATE TABLE keyless (n int);
      RESET ROLE
      """;

  private static final String ACCESS =
      """
      (SELECT concat_ws(' ', oid::regclass, relowner::regrole, relacl) FROM pg_class WHERE relnamespace::regnamespace::text IN ('public', 'sales')
       UNION ALL SELECT concat_ws(' ', attname, attacl) FROM pg_attribute WHERE attacl IS NOT NULL AND attrelid >= 16384
       UNION ALL SELECT concat_ws(' ', typname, typowner::regrole, typacl) FROM pg_type WHERE typnamespace::regnamespace::text IN ('public', 'sales')
       UNION ALL SELECT concat_ws(' ', oid::regprocedure, proowner::regrole, proacl) FROM pg_proc WHERE pronamespace::regnamespace::text IN ('public', 'sales')
       UNION ALL SELECT concat_ws(' ', nspname, nspowner::regrole, nspacl) FROM pg_namespace WHERE nspname = 'sales')
      """;

  private static final String IDENTITIES =
      "(SELECT relname, relreplident FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND relreplident <> 'd')";

  private final String suffix = UUID.randomUUID().toString().substring(0, 8);
  private Path folder;
  private TestBranches both;
  private TestDatabase main;
  private TestDatabase dev;

  @BeforeAll
  void create(@TempDir Path temporary) throws SQLException {
    folder = temporary;
    both =
        new TestBranches(
            folder, named(SCHEMA), "tables: {public.people: {leave-out-columns: [pin]}}");
    main = both.main;
    dev = both.dev;
  }

  @AfterAll
  void close() {
    both.close();
  }

  @Test
  @Order(1)
  void theDatabaseKeepsItsOwnerGrantsAndSettings() {
    String database =
        """
        (SELECT datdba::regrole::text FROM pg_database WHERE datname = current_database()
         UNION ALL SELECT unnest(datacl)::text FROM pg_database WHERE datname = current_database()
         UNION ALL SELECT concat(setrole, setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase
           WHERE datname = current_database())
        """;
    assertThat(rows(dev, database)).isEqualTo(rows(main, database));
  }

  @Test
  @Order(2)
  void aRenumberedKeyIsListedAndAnUndeclaredReferenceToItIsAConflict() throws SQLException {
    dev.execute(
        """
        INSERT INTO invoices (tenant) VALUES ('dev'); INSERT INTO tags VALUES (5, 'kept'), (8, 'also');
        INSERT INTO files VALUES ('scan', 1), ('by chance', 1), ('unrelated', 8);
        INSERT INTO files VALUES ('list', NULL, '{11,1}');
        INSERT INTO totals VALUES ('1', 10); INSERT INTO parts VALUES ('1', 'of dev')
        """);
    main.execute(
        "INSERT INTO invoices (tenant) VALUES ('main'); INSERT INTO totals VALUES ('1', 10)");
    Merge failed = both.up(Strategy.FAIL);
    assertThat(failed.status()).isEqualTo(Status.FAILED);

    Merge merge = both.up(Strategy.THEIRS);
    assertThat(merge.status()).isEqualTo(Status.BLOCKED);
    assertThat(merge.unresolved())
        .allMatch(conflict -> conflict.kind() == Conflict.Type.UNDECLARED_REFERENCE)
        .extracting(ApplicationTest::key)
        .containsExactlyInAnyOrder("scan", "by chance", "list", "1", "of dev");
    for (Conflict conflict : merge.conflicts()) {
      resolve(
          merge,
          conflict,
          key(conflict).equals("by chance") ? Resolution.THEIRS : Resolution.FOLLOW);
    }
    Merge applied = both.branches.resume("main", merge.mergeId());
    assertThat(applied.status()).as("%s", applied).isEqualTo(Status.APPLIED);
    assertThat(List.of(failed, merge, applied))
        .as("an attempt that was rolled back changes no key")
        .extracting(Merge::renumberedKeys)
        .containsOnly(List.of(new RenumberedKey("public.invoices", "invoice_id", "1", "2")));
    assertThat(main.queryColumn("SELECT concat_ws(' ', name, owner_id, \"linkedIds\") FROM files"))
        .containsExactlyInAnyOrder("scan 2", "by chance 1", "unrelated 8", "list {11,2}");
    assertThat(rows(main, "totals")).containsExactly("(1,10)", "(2,10)");
    assertThat(rows(main, "parts")).containsExactly("(2,\"of dev\")");
  }

  @Test
  @Order(3)
  void aKeyThatAnEarlierMergeRenumberedCountsInBothDirections() throws SQLException {
    dev.execute(
        """
        INSERT INTO files VALUES ('late', 1); UPDATE files SET owner_id = 1, note = 'taken' WHERE name = 'unrelated';
        UPDATE files SET note = 'plain' WHERE name = 'scan'; UPDATE totals SET amount = 99
        """);
    Merge merge = both.up(Strategy.OURS);
    assertThat(merge.status()).isEqualTo(Status.APPLIED);
    assertThat(merge.conflicts())
        .filteredOn(conflict -> conflict.kind() == Conflict.Type.UNDECLARED_REFERENCE)
        .extracting(ApplicationTest::key)
        .containsExactlyInAnyOrder("late", "unrelated", "1");
    assertThat(main.queryColumn("SELECT concat_ws(' ', name, owner_id, note) FROM files"))
        .containsExactlyInAnyOrder("scan 2 plain", "by chance 1", "unrelated 8 taken", "list");
    assertThat(rows(main, "totals")).containsExactly("(1,10)", "(2,10)");

    main.execute("INSERT INTO files VALUES ('downward', 2)");
    assertThat(both.down(Strategy.OURS).conflicts())
        .extracting(ApplicationTest::key)
        .contains("downward");
    assertThat(dev.queryColumn("SELECT name FROM files")).doesNotContain("downward");
  }

  @Test
  @Order(4)
  void mergedObjectsKeepTheirOwnerAndGrantsInBothDirections() throws SQLException {
    dev.execute(
        named(
            """
            CREATE SCHEMA sales AUTHORIZATION "$owner"; SET ROLE "$owner";
            GRANT USAGE ON SCHEMA sales TO "$clerk";
            CREATE TYPE sales.mood AS ENUM ('glad'); CREATE TYPE sales.pair AS (a int); CREATE DOMAIN sales.age AS int;
            CREATE TABLE sales.coupons (id serial PRIMARY KEY, code text) PARTITION BY RANGE (id);
            CREATE TABLE sales.rest PARTITION OF sales.coupons DEFAULT;
            GRANT INSERT, UPDATE (code) ON sales.coupons TO "$clerk" WITH GRANT OPTION;
            GRANT USAGE ON sales.coupons_id_seq TO "$clerk";
            CREATE SEQUENCE sales.counter; CREATE VIEW sales.codes AS SELECT 1 AS one;
            CREATE MATERIALIZED VIEW sales.frozen AS SELECT 1 AS one;
            CREATE FUNCTION sales.f(m sales.mood) RETURNS int SECURITY DEFINER LANGUAGE sql AS 'SELECT 1';
            REVOKE ALL ON FUNCTION sales.f FROM PUBLIC;
            CREATE PROCEDURE sales.f() LANGUAGE sql AS 'SELECT 1';
            ALTER TABLE coded ADD extra text; GRANT SELECT (extra) ON coded TO "$clerk"
            """),
        named("RESET ROLE; ALTER VIEW sales.codes OWNER TO \"$clerk\""),
        "ALTER TABLE sales.coupons RENAME code TO secret");
    Merge merge = both.up(Strategy.MANUAL);
    for (Conflict conflict : merge.conflicts()) {
      resolve(merge, conflict, Resolution.THEIRS);
    }
    assertThat(both.branches.resume("main", merge.mergeId()).unresolved()).isEmpty();
    assertThat(rows(main, ACCESS)).isEqualTo(rows(dev, ACCESS));

    main.execute(
        named(
            "SET ROLE \"$owner\"; CREATE TABLE made_in_main (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)"));
    assertThat(both.down(Strategy.FAIL).conflicts()).isEmpty();
    assertThat(rows(dev, ACCESS)).isEqualTo(rows(main, ACCESS));
  }

  @Test
  @Order(5)
  void eachColumnIsDecidedOnItsOwnAndAValueOfTwoKeysCannotBeFollowed() throws SQLException {
    String pair = "INSERT INTO invoices VALUES (50); INSERT INTO tags VALUES (50)";
    dev.execute(pair, "INSERT INTO files VALUES ('either', 50, '{1}')");
    main.execute(pair, "INSERT INTO tags VALUES (60)");
    Merge merge = both.up(Strategy.MANUAL);
    assertThat(merge.conflicts())
        .extracting(ApplicationTest::key)
        .containsExactly("either", "either");
    Conflict owner = merge.conflicts().get(0);
    assertThatThrownBy(() -> resolve(merge, owner, Resolution.FOLLOW))
        .hasMessageContainingAll("public.invoices invoice_id 50 to 51", "public.tags id 50 to 61");

    resolve(merge, merge.conflicts().get(1), Resolution.FOLLOW);
    both.branches.resolve(
        "main", merge.mergeId(), owner.conflictId(), Resolution.CUSTOM, "nonsense");
    assertThat(both.branches.resume("main", merge.mergeId()).unresolved())
        .extracting(Conflict::conflictId)
        .containsExactly(owner.conflictId());
    both.branches.resolve(
        "main",
        merge.mergeId(),
        owner.conflictId(),
        Resolution.CUSTOM,
        "INSERT INTO files VALUES ('either', 61, NULL, 'typed-by-hand')");
    assertThat(both.branches.resume("main", merge.mergeId()).status()).isEqualTo(Status.APPLIED);
    assertThat(main.queryColumn("SELECT name FROM files JOIN tags ON id = owner_id AND id = 61"))
        .containsExactly("either");
  }

  @Test
  @Order(6)
  void aColumnThatARuleLeavesOutIsNotStoredWithAConflict() throws SQLException {
    dev.execute(
        "CREATE TABLE people (id int PRIMARY KEY, name text, pin text); INSERT INTO people VALUES (1, 'name-of-ann', 'pin-of-ann')");
    assertThat(both.up(Strategy.FAIL).status()).isEqualTo(Status.FAILED);
    assertThat(documentsWith("name-of-ann")).isNotEmpty();
    assertThat(documentsWith("pin-of-ann")).isEmpty();
  }

  @Test
  @Order(7)
  void droppingTheLastBranchGivesBothDatabasesTheirIdentitiesBack()
      throws SQLException, IOException {
    both.stopJobs();
    both.branches.drop("dev");
    try (Stream<Path> files = Files.walk(folder)) {
      assertThat(files.filter(Files::isRegularFile).map(Path::toString))
          .noneMatch(file -> file.contains("branch_dev"));
    }
    assertThat(rows(main, IDENTITIES)).containsExactly("(chosen,f)", "(coded,i)", "(keyless,f)");
    assertThat(rows(dev, IDENTITIES)).containsExactly("(chosen,f)", "(coded,i)");
  }

  @Test
  @Order(8)
  void aPurgeReachesTheMergesOfATableThatTheLakeNoLongerHas() {
    try (Lake lake = Lake.open(both.config.resolve().lake())) {
      new Purges(lake, both.config.resolve().lifetimes()).tables(List.of());
    }
    assertThat(documentsWith("name-of-ann")).isEmpty();
    assertThat(documentsWith("by chance")).as("a row of another table").isNotEmpty();
  }

  @Test
  @Order(9)
  void theHistoryLosesItsValuesUnderEraseWithin() throws SQLException, IOException {
    List<Merge> before = both.branches.history();
    try (Lake lake = Lake.open(both.config.resolve().lake())) {
      MergeErasure.run(lake, Lifetimes.of(Duration.ZERO, Duration.ZERO, null));
      assertThat(both.branches.history()).isEqualTo(before);
      MergeErasure.run(lake, Lifetimes.of(Duration.ZERO, Duration.ZERO, Duration.ofDays(1)));
    }
    for (String value :
        List.of("name-of-ann", "typed-by-hand", "by chance", "50 to 61", "old_key")) {
      assertThat(documentsWith(value)).as(value).isEmpty();
    }
    assertThat(both.branches.history())
        .extracting(merge -> merge.mergeId() + merge.status() + merge.conflicts().size())
        .isEqualTo(
            before.stream()
                .map(merge -> merge.mergeId() + merge.status() + merge.conflicts().size())
                .toList());
  }

  @Test
  @Order(10)
  void aBranchThatCannotBeCreatedLeavesNothing() throws SQLException {
    List<String> before = rows(main, IDENTITIES);
    main.execute("DROP DATABASE " + dev.name());
    try {
      // The dump gets past every check, and fails only as it is restored.
      main.execute(
          "CREATE FUNCTION at_home() RETURNS bool LANGUAGE sql AS $$SELECT current_database() = '"
              + main.name()
              + "'$$; ALTER TABLE keyless ADD CHECK (at_home()); INSERT INTO keyless VALUES (1)");
      assertThatThrownBy(() -> both.branches.create("dev", dev.url(), "main"))
          .hasMessageContaining("could not be copied");
      assertThat(rows(main, IDENTITIES)).isEqualTo(before);
      assertThat(both.branches.list()).isEmpty();

      // Some tables have FULL identity by the time that this one refuses it.
      main.execute("CREATE PUBLICATION search FOR TABLE totals (invoice_id)");
      assertThatThrownBy(() -> both.branches.create("dev", dev.url(), "main"))
          .hasMessageContaining("search");
      assertThat(rows(main, IDENTITIES)).isEqualTo(before);
    } finally {
      main.execute("CREATE DATABASE " + dev.name());
    }
  }

  private String named(String sql) {
    return sql.replaceAll("\\$(owner|clerk)", "$1 " + suffix);
  }

  private void resolve(Merge merge, Conflict conflict, Resolution resolution) throws SQLException {
    both.branches.resolve("main", merge.mergeId(), conflict.conflictId(), resolution, null);
  }

  private static String key(Conflict conflict) {
    return conflict.row() == null ? "" : String.join(",", conflict.row().key().values());
  }

  private List<String> documentsWith(String text) {
    try (Lake lake = Lake.open(both.config.resolve().lake())) {
      return Stream.of(Documents.BRANCHES, Documents.MERGES)
          .flatMap(kind -> new Documents<>(lake, kind, JsonNode.class).all().stream())
          .map(JsonNode::toString)
          .filter(json -> json.contains(text))
          .toList();
    }
  }
}
