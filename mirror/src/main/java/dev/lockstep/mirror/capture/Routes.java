package dev.lockstep.mirror.capture;

import dev.lockstep.core.evolution.Registry;
import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.core.state.ChangeKind;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.ddl.DdlDecoder;
import dev.lockstep.postgres.pgoutput.Relation;
import dev.lockstep.sink.changelog.ChunkBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sends each changed row to its table's chunk, having checked the relation's layout against the
 * table's description. A row that fails the check is dropped, and the table is copied again.
 */
final class Routes {
  private static final byte[] NO_TUPLES = new byte[0];

  private final Registry registry;
  private final Chunks chunks;
  private final Gaps gaps;
  private final SourceProbe source;
  private final boolean sendsUtf8;
  private final Map<Long, Route> routes = new HashMap<>();

  Routes(Registry registry, Chunks chunks, Gaps gaps, SourceProbe source) {
    this.gaps = gaps;
    this.registry = registry;
    this.chunks = chunks;
    this.source = source;
    this.sendsUtf8 = source.sendsUtf8();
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
      if (table == null || gaps.precedesFilter(table, relation.oid(), commit.lsn())) {
        return;
      } else if (fields == null) {
        registry
            .reloads()
            .doubt(table.id(), table.source().oid(), "its rows do not match its description");
      } else if (kind != ChangeKind.INSERT && !identifies) {
        registry
            .reloads()
            .doubt(table.id(), relation.oid(), "its replica identity does not cover its key");
      } else if (message.length > RowLimit.BYTES) {
        registry.reloads().doubt(table.id(), relation.oid(), RowLimit.exceededBy(message.length));
      } else if (sendsUtf8) {
        append(table, fields, kind, commit, message, offset);
      } else {
        byte[] converted = Tuples.inUtf8(message, offset, fields, source).orElse(null);
        if (converted == null) {
          registry.reloads().doubt(table.id(), relation.oid(), "a value of it has no UTF-8 form");
        } else {
          append(table, fields, kind, commit, converted, 0);
        }
      }
    }

    private void append(
        MirroredTable owner,
        List<Integer> layout,
        byte kind,
        SourceCommit commit,
        byte[] message,
        int offset) {
      if (builder == null || batch != registry.batch()) {
        batch = registry.batch();
        builder = chunks.builder(batch, owner, relation.oid(), layout);
      }
      chunks.add(
          builder, kind, registry.take(kind == ChangeKind.UPDATE ? 2 : 1), commit, message, offset);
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
        fields = source.isAsDescribed(table) ? relation.fieldsOf(table).orElse(null) : null;
        identifies = relation.identifiesRowsOf(table);
        builder = null;
      }
    }
  }
}
