package dev.lockstep.sink.lake;

import dev.lockstep.core.state.NameLimits;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.jspecify.annotations.Nullable;

/**
 * The names of targets while they have none of their own. They are in the mirror's namespace,
 * unless the catalog moves no table between namespaces: then each is in the one that its table
 * shows in.
 */
final class ParkedNames {
  private final Lake lake;
  private final Pattern numbered;
  private volatile @Nullable NameLimits limits;

  ParkedNames(Lake lake) {
    this.lake = lake;
    this.numbered =
        Pattern.compile(
            "(?:changelog|(?:" + Pattern.quote(lake.namespace() + "_") + ")?table)_(\\d{1,9})");
  }

  TableIdentifier of(int table) {
    if (!staysInItsNamespace()) {
      return TableIdentifier.of(lake.namespace(), "table_" + table);
    }
    Namespace home =
        lake.batches()
            .latest()
            .flatMap(batch -> batch.end().table(table))
            .map(known -> known.name().target().namespace())
            .orElse(lake.namespace());
    return TableIdentifier.of(home, lake.namespace() + "_table_" + table);
  }

  /** The parked targets that lie outside the mirror's namespace. */
  List<TableIdentifier> elsewhere() {
    if (!staysInItsNamespace() || !(lake.catalog() instanceof SupportsNamespaces catalog)) {
      return List.of();
    }
    return catalog.listNamespaces().stream()
        .filter(
            namespace ->
                namespace.toString().startsWith(lake.settings().prefix())
                    && !namespace.equals(lake.namespace()))
        .flatMap(namespace -> tablesIn(namespace).stream())
        .filter(id -> id.name().startsWith(lake.namespace() + "_") && sourceTable(id).isPresent())
        .toList();
  }

  OptionalInt sourceTable(TableIdentifier id) {
    Matcher name = numbered.matcher(id.name());
    return name.matches() ? OptionalInt.of(Integer.parseInt(name.group(1))) : OptionalInt.empty();
  }

  private List<TableIdentifier> tablesIn(Namespace namespace) {
    try {
      return lake.catalog().listTables(namespace);
    } catch (ForbiddenException | NoSuchNamespaceException someoneElses) {
      return List.of();
    }
  }

  private boolean staysInItsNamespace() {
    NameLimits known = limits;
    if (known == null) {
      known = lake.batches().latest().map(batch -> batch.end().limits()).orElse(null);
      limits = known;
    }
    return known != null && known.fixedNamespaces();
  }
}
