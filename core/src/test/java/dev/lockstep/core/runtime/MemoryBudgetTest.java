package dev.lockstep.core.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
  private static final long MB = 1 << 20;
  private final MemoryBudget budget = new MemoryBudget(100 * MB);

  @Test
  void sharesDivideWhatIsNotReserved() {
    try (MemoryBudget.Share first = budget.share()) {
      try (MemoryBudget.Share second = budget.share()) {
        assertThat(second.bytes()).isEqualTo(50 * MB);
        budget.reserve(60 * MB, () -> assertThat(first.bytes()).isEqualTo(20 * MB));
      }
      assertThat(first.bytes()).isEqualTo(100 * MB);
    }
  }

  @Test
  void aShareLessensNoOtherUntilItIsClaimed() {
    try (MemoryBudget.Share busy = budget.share();
        MemoryBudget.Share small = budget.unclaimedShare()) {
      assertThat(List.of(busy.bytes(), small.bytes())).containsExactly(100 * MB, 50 * MB);
      small.claim();
      assertThat(busy.bytes()).isEqualTo(50 * MB);
    }
  }

  @Test
  void workLargerThanTheBudgetRunsAloneAndNeverWaitsForItself() throws InterruptedException {
    List<String> order = new CopyOnWriteArrayList<>();
    Thread other = new Thread(() -> budget.reserve(MB, () -> order.add("other")));
    budget.reserve(
        500 * MB,
        () -> {
          other.start();
          while (other.isAlive() && other.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
          }
          budget.reserve(50 * MB, () -> order.add("nested"));
        });
    other.join();

    assertThat(order).containsExactly("nested", "other");
  }

  @Test
  void onlyOneThreadAtATimeGoesOverTheBudget() throws InterruptedException {
    List<String> order = new CopyOnWriteArrayList<>();
    Thread other =
        new Thread(
            () -> budget.reserve(1, () -> budget.reserve(500 * MB, () -> order.add("other"))));
    budget.reserve(
        1,
        () ->
            budget.reserve(
                500 * MB,
                () -> {
                  other.start();
                  while (other.isAlive() && other.getState() != Thread.State.WAITING) {
                    Thread.onSpinWait();
                  }
                  order.add("first");
                }));
    other.join();

    assertThat(order).containsExactly("first", "other");
  }
}
