package dev.lockstep.ddl;

import dev.lockstep.core.error.LockstepException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that a mirror keeps in its source, but for the slot: a publication of its own, and the schema
 * {@code lockstep} and the event triggers, which mirrors share. Changes go through functions in
 * that schema, so they work alike for a superuser and for a role that the setup script has named.
 */
public final class SourceObjects {
  /** The format of the installed objects and of the messages that they write. */
  public static final int VERSION = 2;

  /** The cure for a first start beside a publication of all tables. */
  public static final String SUBSCRIBERS_HINT =
      "have that publication list its tables; or create Lockstep's three tables on each subscriber, as docs/deploying.md shows, and set source.subscribers-prepared: true";

  /** The advisory lock that orders installations: "lockstep" in ASCII. */
  private static final long LOCK = 0x6c6f636b73746570L;

  private static final String REFUSED = "LS001";
  private static final String NO_RIGHTS = "42501";
  private static final String NO_FUNCTION = "42883";
  private static final Set<String> BUSY = Set.of("55P03", "40P01");
  private static final Set<String> GONE = Set.of("42P01", "3F000", "42601");

  public static final String SETUP_HINT =
      "Have a superuser run the SQL that `lockstep setup --print` shows";

  private final Connection connection;
  private final String mirror;

  /**
   * More than callers need to know.
   *
   * @param owner whether this role can run the setup script
   */
  private record State(Installation installation, boolean schema, boolean owner) {}

  public SourceObjects(Connection connection, String mirror) {
    this.connection = connection;
    this.mirror = mirror;
  }

  public static String publication(String mirror) {
    return "lockstep_" + mirror;
  }

  /** The SQL that installs everything, and lets {@code role} run this mirror. */
  public static String setupScript(String mirror, String role, TriggerOptions options) {
    Map<String, String> values = new HashMap<>(Fragments.ALL);
    values.putAll(RowFilters.PLACEHOLDERS);
    values.put("reading_lock", Integer.toString(Planning.READING));
    values.put("changing_lock", Integer.toString(Planning.CHANGING));
    values.put("version", Integer.toString(VERSION));
    values.put("lock", Long.toString(LOCK));
    values.put("settings", "\n" + Sql.load("trigger-settings", Map.of()));

    values.put("describe", Descriptions.query("c.oid = ANY (tables_wanted)"));
    for (String part :
        List.of("publication", "identity", "granted", "filter", "facts", "triggers")) {
      values.put(part, Sql.load(part, values));
    }
    values.put("mirror", Sql.literal(mirror));
    values.put("role", Sql.literal(role));
    values.put("include_query", Boolean.toString(options.includeQuery()));
    values.put("max_bytes", Integer.toString(options.maxMessageBytes()));
    values.put("manage_identity", Boolean.toString(options.manageIdentity()));
    values.put("subscribers_prepared", Boolean.toString(options.subscribersPrepared()));
    values.put("subscribers_hint", Sql.literal(SUBSCRIBERS_HINT));
    return Sql.load("setup", values);
  }

  /** One line for each thing that {@link #install} creates. */
  public static List<String> summary(String mirror) {
    return List.of(
        "publication " + publication(mirror) + ", which lists the mirrored tables",
        "schema lockstep, with its functions and the tables mirrors, identities and voucher",
        "event triggers lockstep_start, lockstep_rewrite, lockstep_drop, lockstep_code and lockstep_end");
  }

  public Installation inspect() throws SQLException {
    return state().installation();
  }

  /**
   * Whether the installed functions are older than this Lockstep, and this role cannot change that.
   */
  public boolean needsSetup() throws SQLException {
    State state = state();
    return state.installation().installed()
        && state.installation().version() < VERSION
        && !state.owner();
  }

  /**
   * Creates whatever is missing or out of date and this role may create, mends the publication, and
   * records the options.
   */
  public Installation install(TriggerOptions options) throws SQLException {
    State state = state();
    Installation found = state.installation();
    refuseNewer(found);
    boolean complete =
        found.installed()
            && registered()
            && (found.triggers() || !found.canCreateTriggers())
            && (found.version() == VERSION || !state.owner());
    try {
      if (complete) {
        configure(options);
      } else if (state.owner()) {
        runScript(setupScript(mirror, strings("SELECT session_user").get(0), options));
      } else {
        throw LockstepException.refused(
            "this role may not set the source up for the mirror " + mirror, SETUP_HINT);
      }
    } catch (SQLException e) {
      throw explained(e);
    }
    return inspect();
  }

  /**
   * Mends the publication, and makes sure that the server's senders go by it as it is now. Call it
   * again once the transactions that were open while a table was published have ended.
   */
  public void refresh(TriggerOptions options) throws SQLException {
    try {
      configure(options);
    } catch (SQLException e) {
      throw explained(e);
    }
  }

  /** Whether nothing is missing from the schema {@code lockstep}, and the publication is whole. */
  public boolean isIntact() throws SQLException {
    return inspect().installed() && registered() && isPublicationWhole();
  }

  /** Whether the publication exists with the right options, and no row filter or column list. */
  public boolean isPublicationWhole() throws SQLException {
    return !strings(
            Sql.load(
                "publication-needs-nothing",
                Fragments.with(Map.of("publication", Sql.literal(publication(mirror))))))
        .isEmpty();
  }

  /**
   * Says whether this mirror needs FULL identity on all its tables, as branches do. When it no
   * longer does, each table whose key suffices gets its earlier identity back.
   */
  public void keepFull(boolean wanted) throws SQLException {
    declareBranches(wanted);
    for (long leaf : wanted ? Set.<Long>of() : givenFullUntilKeyed()) {
      executeWhenUnlocked(publishing(leaf, false));
    }
  }

  /** Records whether the mirror has branches, and leaves every table's identity as it is. */
  public void declareBranches(boolean exist) throws SQLException {
    executeWhenUnlocked("SELECT lockstep.keep_full(%s, %s)".formatted(Sql.literal(mirror), exist));
  }

  public boolean hasDeclaredBranches() throws SQLException {
    return !strings(
            "SELECT 1 FROM pg_publication WHERE obj_description(oid, 'pg_publication') ~ 'branches (none|exist)' AND pubname = "
                + Sql.literal(publication(mirror)))
        .isEmpty();
  }

  /**
   * The listed tables whose FULL identity ends when they are published while their key suffices.
   */
  public Set<Long> givenFullUntilKeyed() throws SQLException {
    Set<Long> leaves = oids("SELECT relation::oid FROM lockstep.identities WHERE setting = 'k'");
    leaves.retainAll(published());
    return leaves;
  }

  /** The OIDs of the tables on the publication's list, without the helper table. */
  public Set<Long> published() throws SQLException {
    return oids(
        """
        SELECT c.oid FROM pg_publication p
        JOIN pg_publication_rel r ON r.prpubid = p.oid JOIN pg_class c ON c.oid = r.prrelid
        JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname <> 'lockstep' AND p.pubname =
        """
            + Sql.literal(publication(mirror)));
  }

  /**
   * Lists a table, after setting FULL identity if asked to.
   *
   * @return false if a lock was busy, and nothing was changed
   */
  public boolean publish(long leaf, boolean setFull) throws SQLException {
    return attempt(publishing(leaf, setFull));
  }

  /** The same, and in that transaction gives it a row filter, or takes its filter away. */
  public boolean publishFiltered(long leaf, boolean setFull, @Nullable String condition)
      throws SQLException {
    return attempt(
        publishing(leaf, setFull)
            + ", lockstep.filter(%s, %s::oid, %s)"
                .formatted(
                    Sql.literal(mirror),
                    leaf,
                    condition == null ? "NULL" : Sql.literal(condition)));
  }

  /**
   * Takes a table off the list, and gives it its earlier identity if nothing else publishes it.
   *
   * @return false if a lock was busy, and nothing was changed
   */
  public boolean unpublish(long leaf) throws SQLException {
    return attempt("SELECT lockstep.unpublish(%s, %s::oid)".formatted(Sql.literal(mirror), leaf));
  }

  /** Removes this mirror's objects and, if it is the last mirror, the shared ones. */
  public void uninstall() throws SQLException {
    State state = state();
    refuseNewer(state.installation());
    if (!state.installation().installed() || !registered()) {
      if (!state.installation().publication()
          && (state.installation().installed() || !state.schema())) {
        return;
      }
      if (state.installation().version() == 0) {
        executeWhenUnlocked("DROP PUBLICATION IF EXISTS " + Sql.identifier(publication(mirror)));
        return;
      }
      // Mending what is left is simpler than a second way to take it apart.
      install(new TriggerOptions(false, Integer.MAX_VALUE, true, true));
    }
    for (long leaf : oids("SELECT relation::oid FROM lockstep.identities")) {
      executeWhenUnlocked(
          "SELECT lockstep.unpublish(%s, %s::oid)".formatted(Sql.literal(mirror), leaf));
    }
    executeWhenUnlocked("SELECT lockstep.uninstall(%s)".formatted(Sql.literal(mirror)));
  }

  private String publishing(long leaf, boolean setFull) {
    return "SELECT lockstep.publish(%s, %s::oid, %s)".formatted(Sql.literal(mirror), leaf, setFull);
  }

  private void configure(TriggerOptions options) throws SQLException {
    execute(
        "SELECT lockstep.configure(%s, %s, %s, %s)"
            .formatted(
                Sql.literal(mirror),
                options.includeQuery(),
                options.maxMessageBytes(),
                options.manageIdentity()));
  }

  private State state() throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(Sql.load("inspect", Map.of()))) {
      statement.setString(1, publication(mirror));
      try (ResultSet row = statement.executeQuery()) {
        row.next();
        int version = row.getInt(2);
        boolean installed = version > 0 && row.getBoolean(3);
        boolean owner = row.getBoolean(6);
        boolean prepared = installed && row.getBoolean(8) && (version > VERSION || registered());
        Installation installation =
            new Installation(
                installed,
                version,
                row.getBoolean(4) && installed,
                row.getBoolean(5),
                owner || prepared,
                row.getBoolean(7));
        return new State(installation, row.getBoolean(1), owner);
      }
    }
  }

  private boolean registered() throws SQLException {
    return strings("SELECT name FROM lockstep.mirrors").contains(mirror);
  }

  private static void refuseNewer(Installation found) {
    if (found.version() > VERSION) {
      throw LockstepException.refused(
          "the source's schema lockstep has format %d, and this Lockstep knows only %d"
              .formatted(found.version(), VERSION),
          "Upgrade Lockstep");
    }
  }

  private void runScript(String script) throws SQLException {
    try {
      execute(script);
    } catch (SQLException e) {
      execute("ROLLBACK");
      throw e;
    }
  }

  private void executeWhenUnlocked(String sql) throws SQLException {
    LockRetry.run("the mirror " + mirror, () -> attempt(sql));
  }

  private boolean attempt(String sql) throws SQLException {
    try {
      execute(sql);
      return true;
    } catch (SQLException e) {
      String state = String.valueOf(e.getSQLState());
      // A table that is renamed or dropped while its lock is awaited is not found by its name.
      if (BUSY.contains(state) || (GONE.contains(state) && inspect().installed())) {
        return false;
      }
      throw explained(e);
    }
  }

  /** Throws what a person can mend, and returns any other failure as it is. */
  private static SQLException explained(SQLException e) {
    List<String> lines =
        String.valueOf(e.getMessage())
            .lines()
            .map(line -> line.replaceFirst("^\\s*\\S+: ", ""))
            .toList();
    if (REFUSED.equals(e.getSQLState()) && lines.size() > 1) {
      throw LockstepException.refused(lines.get(0), lines.get(1));
    }
    if (NO_RIGHTS.equals(e.getSQLState()) || NO_FUNCTION.equals(e.getSQLState())) {
      throw LockstepException.refused(lines.get(0), SETUP_HINT);
    }
    return e;
  }

  private void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  private Set<Long> oids(String sql) throws SQLException {
    return strings(sql).stream().map(Long::valueOf).collect(Collectors.toCollection(HashSet::new));
  }

  private List<String> strings(String sql) throws SQLException {
    List<String> values = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      while (result.next()) {
        values.add(result.getString(1));
      }
    }
    return values;
  }
}
