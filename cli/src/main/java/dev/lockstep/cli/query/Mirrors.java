package dev.lockstep.cli.query;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.sink.lake.Lake;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds what a name stands for during one query: in this mirror, in another that shares its
 * catalog, or among the catalog's other tables. The others are looked for only if a name calls for
 * that.
 */
final class Mirrors {
  private static final Logger LOG = LoggerFactory.getLogger(Mirrors.class);

  private final Lake own;
  private final Function<Lake, Relations> open;
  private final ParquetScan scan;
  private final Relations first;
  private @Nullable List<Relations> others;

  Mirrors(Lake own, Function<Lake, Relations> open, ParquetScan scan) {
    this.own = own;
    this.open = open;
    this.scan = scan;
    this.first = open.apply(own);
  }

  static TableIdentifier inLowerCase(TableIdentifier id) {
    return TableIdentifier.of(
        LakeNames.lowerCase(id.namespace().toString()), LakeNames.lowerCase(id.name()));
  }

  Relation find(TableIdentifier spelt) {
    TableIdentifier id = inLowerCase(spelt);
    return first
        .find(id)
        .or(
            () ->
                id.namespace().equals(own.namespace())
                    ? Optional.empty()
                    : others().stream().flatMap(mirror -> mirror.find(id).stream()).findFirst())
        .or(() -> scan.find(own, spelt, null))
        .or(() -> scan.find(own, id, null))
        .orElseThrow(
            () ->
                LockstepException.usage(
                    "the lake has no table or view " + spelt,
                    "SHOW TABLES lists them; one appears when its first copy is done"));
  }

  Map<TableIdentifier, Schema> list() {
    Map<TableIdentifier, Schema> all = new LinkedHashMap<>(first.list());
    others().forEach(mirror -> mirror.list().forEach(all::putIfAbsent));
    return all;
  }

  private List<Relations> others() {
    if (others == null) {
      others = own.neighbours().stream().flatMap(other -> readable(other).stream()).toList();
    }
    return others;
  }

  /** Another team's mirror may be closed to this reader, or of a later layout. */
  private Optional<Relations> readable(Namespace other) {
    try {
      return own.neighbour(other).map(open);
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      LOG.warn("leaving out the mirror in {}: {}", other, own.settings().reasons(e));
      return Optional.empty();
    }
  }
}
