package dev.lockstep.core.evolution;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.selection.Scope;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.NameLimits;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses tables' names in the lake. */
final class Naming {
  /** Query engines have schemas of their own under these names. */
  private static final Set<String> RESERVED = Set.of("information_schema", "system");

  private final Selection selection;
  private final Scope scope;

  private final boolean asciiOnly;

  Naming(Scope scope, NameLimits limits) {
    this.asciiOnly = limits.asciiOnly();
    this.selection = scope.selection();
    this.scope = scope;
  }

  /** The name that a table gets beside those that keep theirs. */
  LakeName choose(TableDescription table, List<MirroredTable> others) {
    String schema = selection.lakeSchema(table.schema());
    String namespace =
        others.stream()
            .filter(other -> selection.lakeSchema(other.source().schema()).equals(schema))
            .map(other -> other.name().namespace())
            .findFirst()
            .orElseGet(() -> newNamespace(schema, others));
    Set<LakeName> taken = others.stream().map(MirroredTable::name).collect(toSet());
    return new LakeName(
        namespace,
        LakeNames.choose(wanted(table), name -> taken.contains(new LakeName(namespace, name))));
  }

  /** The name that a table would have if nothing clashed with it. */
  LakeName plain(TableDescription table) {
    return new LakeName(
        scope.prefix()
            + LakeNames.choose(spelt(selection.lakeSchema(table.schema())), name -> false),
        LakeNames.choose(wanted(table), name -> false));
  }

  /** Whether a table's name is still one that the config could give it. */
  boolean fits(MirroredTable table) {
    LakeName plain = plain(table.source());
    return isNumbered(table.name().namespace(), plain.namespace())
        && isNumbered(table.name().table(), plain.table());
  }

  private String wanted(TableDescription table) {
    return spelt(selection.lakeTable(table.schema(), table.name()).orElse(table.name()));
  }

  private String spelt(String name) {
    return asciiOnly ? LakeNames.inAscii(name) : name;
  }

  private String newNamespace(String schema, List<MirroredTable> others) {
    Set<String> taken = new HashSet<>(RESERVED);
    taken.add(scope.ownNamespace());
    others.forEach(other -> taken.addAll(namespaces(other.name().namespace())));
    return scope.prefix()
        + LakeNames.choose(
            spelt(schema), name -> !Collections.disjoint(taken, namespaces(scope.prefix() + name)));
  }

  private static List<String> namespaces(String namespace) {
    LakeName name = new LakeName(namespace, "any");
    return Stream.of(name.target(), name.liveView(), name.changeFeed())
        .map(id -> id.namespace().level(0))
        .toList();
  }

  /**
   * Whether a name is the plain one, perhaps with a number after it. The first release wrote {@code
   * _} for each Unicode combining mark, and such a name stays, as users' queries rely on it.
   */
  private static boolean isNumbered(String name, String plain) {
    return Stream.of(plain, plain.replaceAll("\\p{M}", "_"))
        .anyMatch(spelling -> name.matches(Pattern.quote(spelling) + "(_\\d+)?"));
  }
}
