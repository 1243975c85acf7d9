package dev.lockstep.mirror.schedule;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.copy.CopyTable;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Starts attempts at the copies that tables ask for, a few at a time. A copy that has to wait gives
 * up its place meanwhile, so it holds up no other.
 */
final class CopyQueue {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

  /** One request, from when it is first seen until capture has taken in its copy or its failure. */
  private static final class Request {
    final boolean ofNewPartition;
    CopyTable next;
    Instant due;
    @Nullable Instant began;
    @Nullable CompletableFuture<CopyTable.Attempt> running;

    Request(CopyTable first, Instant due, boolean ofNewPartition) {
      this.ofNewPartition = ofNewPartition;
      this.next = first;
      this.due = due;
    }
  }

  private final InstantSource clock;
  private final int mostAtOnce;
  private final Backoff<Integer> retries;
  private final Function<CopyTable, CompletableFuture<CopyTable.Attempt>> start;
  private final Map<Integer, Request> requests = new TreeMap<>();

  /**
   * @param firstRetry the pause before a copy that has failed is tried again
   */
  CopyQueue(
      InstantSource clock,
      int mostAtOnce,
      Duration firstRetry,
      Function<CopyTable, CompletableFuture<CopyTable.Attempt>> start) {
    this.clock = clock;
    this.mostAtOnce = mostAtOnce;
    this.retries = new Backoff<>(clock, firstRetry);
    this.start = start;
  }

  /**
   * Serves the chosen tables, and returns whether any copy is under way. An attempt that broke off
   * is thrown here, once, and is made again later.
   */
  boolean serve(Boundary boundary, Predicate<MirroredTable> chosen) {
    requests.values().forEach(this::collect);
    Map<Integer, CopyRequest> awaited = new TreeMap<>();
    for (MirroredTable table : boundary.tables()) {
      if (table.isFollowed() && table.awaited() != null && chosen.test(table)) {
        awaited.put(table.id(), table.awaited());
      }
    }
    requests.values().removeIf(request -> request.running == null && !isIn(awaited, request.next));
    awaited.forEach(
        (table, request) -> {
          if (!requests.containsKey(table)
              && (request.failure() == null || retries.tryAttempt(table))) {
            CopyTable first = CopyTable.first(table, request.generation());
            requests.put(
                table,
                new Request(
                    first, clock.instant(), request.kind() == CopyRequest.Kind.NEW_PARTITION));
          }
        });
    startDue();
    return !requests.isEmpty();
  }

  private static boolean isIn(Map<Integer, CopyRequest> awaited, CopyTable copy) {
    CopyRequest request = awaited.get(copy.table());
    return request != null && request.generation() == copy.generation();
  }

  private void startDue() {
    Instant now = clock.instant();
    long running = requests.values().stream().filter(request -> request.running != null).count();
    List<Request> due =
        requests.values().stream()
            .filter(request -> request.running == null && !request.due.isAfter(now))
            .sorted(Comparator.comparing(request -> request.due))
            .toList();
    for (Request request : due) {
      // The other views wait for a new partition, so it has a place that no long copy can take.
      if (running < mostAtOnce + (request.ofNewPartition ? 1 : 0)) {
        request.began = requireNonNullElse(request.began, now);
        request.running = start.apply(request.next);
        running++;
      }
    }
  }

  /** The pause grows with the wait, as an attempt may make the application wait for a moment. */
  private void collect(Request request) {
    CompletableFuture<CopyTable.Attempt> attempt = request.running;
    if (attempt != null && attempt.isDone()) {
      Instant now = clock.instant();
      Duration waited = Duration.between(requireNonNull(request.began), now);
      request.running = null;
      request.due = now.plus(Collections.min(List.of(LONGEST_PAUSE, FIRST_PAUSE.plus(waited))));
      CopyTable next = Threads.join(attempt).next();
      if (next == null) {
        request.due = Instant.MAX;
      } else {
        request.next = next;
      }
    }
  }
}
