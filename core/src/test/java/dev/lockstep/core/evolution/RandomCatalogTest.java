package dev.lockstep.core.evolution;

import static dev.lockstep.core.evolution.TestCatalog.column;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.TableState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Throws random DDL, copies, resyncs and restarts at the follower. A seed repeats its history. */
class RandomCatalogTest {
  private static final List<String> NAMES = List.of("a", "A", "b", "c", "a_2");
  private static final List<String> TYPES = List.of("int4", "int8", "text", "bool", "date");

  /** What one event can make of each state. Some events take two steps of the diagram. */
  private static final Map<String, Set<String>> NEXT =
      Map.of(
          "streaming", Set.of("streaming", "copying", "paused", "paused_dropped", "gone"),
          "copying", Set.of("streaming", "copying", "paused", "paused_dropped", "gone"),
          "paused", Set.of("paused", "copying", "paused_dropped", "gone"),
          "paused_dropped", Set.of("paused_dropped", "gone"),
          "gone", Set.of("gone"));

  private final List<Note.Copied> copiesUnderWay = new ArrayList<>();
  private TestCatalog catalog;
  private Random random;
  private int nextColumn = 3;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 40));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void keepsItsInvariantsAndEndsUpAsTheSource(long seed) {
    random = new Random(seed);
    catalog = new TestCatalog(seed % 2 == 0 ? OnDestructive.PAUSE : OnDestructive.APPLY);
    for (int step = 0; step < 120; step++) {
      Collection<MirroredTable> before = catalog.registry.all();
      long batch = catalog.registry.batch();
      catalog.now = catalog.now.plusSeconds(1);
      act();
      before.forEach(table -> checkStep(table, catalog.registry.get(table.id()), batch));
      checkTables();
    }

    catalog.restartExcluding();
    catalog.follower.resync(
        catalog.registry.all().stream().map(MirroredTable::id).collect(toSet()));
    catalog.survey();
    for (TableDescription root : roots()) {
      int id = catalog.registry.owner(root.oid()).id();
      assertThat(catalog.registry.reloads().install(catalog.copyOf(id))).isTrue();
      MirroredTable table = catalog.registry.get(id);
      assertThat(table.state()).isEqualTo(new TableState.Streaming());
      assertThat(table.columns().stream().map(Column::sourceName))
          .isEqualTo(root.columns().stream().map(ColumnDescription::name).toList());
      assertThat(table.leaves()).containsAll(Descriptions.leaves(family(root)));
    }
  }

  private void act() {
    List<String> free =
        NAMES.stream()
            .filter(name -> roots().stream().noneMatch(root -> root.name().equals(name)))
            .toList();
    if (!free.isEmpty() && (roots().isEmpty() || random.nextInt(8) == 0)) {
      catalog.create(any(free), random.nextBoolean());
      return;
    }
    TableDescription root = any(roots());
    MirroredTable table = any(List.copyOf(catalog.registry.all()));
    switch (random.nextInt(14)) {
      case 0 -> catalog.drop(any(family(root)).oid());
      case 1 ->
          catalog.report(catalog.renamed(root.oid(), free.isEmpty() ? root.name() : any(free)));
      case 2, 3 -> alterColumns(root);
      case 4 -> {
        if (root.partitioned()) {
          catalog.createPartition(root.oid());
        } else if (table.isFollowed()) {
          catalog.follower.truncate(table, table.leaves());
        }
      }
      case 5 -> catalog.follower.resync(Set.of(table.id()));
      case 6 -> catalog.registry.reloads().recopy(new Note.Recopy(table.id(), "it has diverged"));
      case 7 -> catalog.restartExcluding(random.nextInt(4) == 0 ? "public.b" : "public.none");
      case 8 -> catalog.survey();
      case 9, 10 -> {
        catalog.endBatch();
        catalog.registry.all().stream()
            .filter(each -> each.state() instanceof TableState.Copying)
            .forEach(each -> copiesUnderWay.add(catalog.copyOf(each.id())));
      }
      default -> endCopies();
    }
  }

  private void alterColumns(TableDescription root) {
    List<ColumnDescription> columns = new ArrayList<>(root.columns());
    int place = random.nextInt(columns.size());
    ColumnDescription old = columns.get(place);
    int number = nextColumn++;
    switch (place == 0 ? 0 : random.nextInt(4)) {
      case 0 -> columns.add(column(number, "c" + number, any(TYPES)));
      case 1 -> columns.remove(place);
      case 2 -> columns.set(place, column(old.number(), "r" + number, old.declaredType()));
      default -> columns.set(place, column(old.number(), old.name(), any(TYPES)));
    }
    catalog.report(root.withColumns(columns));
  }

  private void endCopies() {
    for (Note.Copied copy : copiesUnderWay) {
      MirroredTable table = catalog.registry.get(copy.table());
      boolean current =
          table.state() instanceof TableState.Copying state
              && state.awaited().generation() == copy.generation()
              && table.shape().current() == copy.copy().version();
      if (random.nextInt(5) == 0) {
        catalog
            .registry
            .reloads()
            .fail(new Note.CopyFailed(copy.table(), copy.generation(), "it failed"));
      } else {
        assertThat(catalog.registry.reloads().install(copy)).isEqualTo(current);
      }
    }
    copiesUnderWay.clear();
  }

  private static void checkStep(MirroredTable before, MirroredTable after, long batch) {
    String from = before.state().storedName();
    String to = after.state().storedName();
    assertThat(to).isIn(NEXT.get(from));
    if (!from.equals(to)
        || !before.shape().equals(after.shape())
        || !before.name().equals(after.name())) {
      assertThat(after.epoch()).as("the epoch of a changed table").isGreaterThanOrEqualTo(batch);
    }
    if (!before.isFollowed() && !after.isFollowed()) {
      assertThat(after.shape()).isEqualTo(before.shape());
    }
    if (before.awaited() != null && after.awaited() != null) {
      assertThat(after.awaited().generation())
          .isGreaterThanOrEqualTo(before.awaited().generation());
    }
    assertThat(after.shape().versions().subList(0, before.shape().current()))
        .isEqualTo(before.shape().versions());
  }

  private void checkTables() {
    Collection<MirroredTable> tables = catalog.registry.all();
    assertThat(tables.stream().filter(table -> !table.isGone()).map(MirroredTable::name))
        .doesNotHaveDuplicates();
    for (MirroredTable table : tables) {
      CopyRequest request = table.awaited();
      assertThat(table.shape().columns()).extracting(Column::changelogId).doesNotHaveDuplicates();
      assertThat(TableState.parse(null, request, table.pause(), table.droppedAt()))
          .as("the state that the first release would read")
          .isEqualTo(table.state());
      if (table.droppedAt() == null) {
        assertThat(catalog.registry.owner(table.source().oid())).isEqualTo(table);
      }
      if (request != null && !request.whole()) {
        assertThat(table.pause()).isNull();
        assertThat(request.leaves()).isNotEmpty().isSubsetOf(table.leaves());
      }
    }
  }

  private List<TableDescription> roots() {
    return catalog.relations.values().stream().filter(each -> !each.isPartition()).toList();
  }

  private List<TableDescription> family(TableDescription root) {
    return catalog.relations.values().stream().filter(each -> each.root() == root.oid()).toList();
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
