package dev.lockstep.job.capture;

import dev.lockstep.ddl.DdlDecoder;
import dev.lockstep.job.table.Registry;
import dev.lockstep.sink.changelog.ChunkBuilder;
import dev.lockstep.sink.state.MirroredTable;
import dev.lockstep.sink.state.SourceCommit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sends each changed row to its table's chunk, having checked the relation's layout against the
 * table's description. A row that fails the check is dropped, and the table is copied again.
 */
final class Routes {
  private static final byte[] NO_TUPLES = new byte[0];

  private final Registry registry;
  private final Chunks chunks;
  private final Predicate<MirroredTable> isAsDescribed;
  private final Map<Long, Route> routes = new HashMap<>();

  /**
   * @param isAsDescribed asked when a relation may have changed in a way that its layout hides
   */
  Routes(Registry registry, Chunks chunks, Predicate<MirroredTable> isAsDescribed) {
    this.registry = registry;
    this.chunks = chunks;
    this.isAsDescribed = isAsDescribed;
  }

  void learn(Relation relation) {
    routes.put(relation.oid(), new Route(relation));
  }

  Route of(long oid) {
    Route route = routes.get(oid);
    if (route == null) {
      throw new IllegalArgumentException("a change came before its relation");
    }
    return route;
  }

  void mark(MirroredTable table, byte kind, long leaf, long sequence, SourceCommit commit) {
    chunks.add(
        chunks.builder(registry.batch(), table, leaf, List.of()),
        kind,
        sequence,
        commit,
        NO_TUPLES,
        0);
  }

  /** What is worked out once for a relation, and not for each of its rows. */
  final class Route {
    private final Relation relation;
    private final boolean voucher;
    private int revision = -1;
    private long batch;
    private @Nullable MirroredTable table;
    private @Nullable List<Integer> fields;
    private boolean identifies;
    private @Nullable ChunkBuilder builder;

    private Route(Relation relation) {
      this.relation = relation;
      this.voucher = DdlDecoder.isVoucher(relation.schema(), relation.name());
    }

    boolean isVoucher() {
      return voucher;
    }

    void add(byte kind, SourceCommit commit, byte[] message, int offset) {
      if (revision != registry.revision()) {
        resolve();
      }
      if (table == null) {
        return;
      } else if (fields == null) {
        registry.doubt(table.id(), table.source().oid(), "its rows do not match its description");
      } else if (kind != ChunkBuilder.INSERT && !identifies) {
        registry.doubt(table.id(), relation.oid(), "its replica identity does not cover its key");
      } else if (message.length > RowLimit.BYTES) {
        registry.doubt(table.id(), relation.oid(), RowLimit.exceededBy(message.length));
      } else {
        if (builder == null || batch != registry.batch()) {
          batch = registry.batch();
          builder = chunks.builder(batch, table, relation.oid(), fields);
        }
        chunks.add(
            builder,
            kind,
            registry.take(kind == ChunkBuilder.UPDATE ? 2 : 1),
            commit,
            message,
            offset);
      }
    }

    private void resolve() {
      MirroredTable owner = registry.owner(relation.oid());
      MirroredTable known = table;
      revision = registry.revision();
      table = owner != null && owner.isFollowed() ? owner : null;
      if (table != null
          && (known == null
              || known.id() != table.id()
              || !known.source().equals(table.source()))) {
        fields = isAsDescribed.test(table) ? relation.fieldsOf(table).orElse(null) : null;
        identifies = relation.identifiesRowsOf(table);
        builder = null;
      }
    }
  }
}
