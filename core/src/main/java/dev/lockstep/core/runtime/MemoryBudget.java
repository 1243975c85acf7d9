package dev.lockstep.core.runtime;

import java.lang.ref.Cleaner;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The part of the heap that all tasks of a process divide between them.
 *
 * <p>What cannot shrink, such as a large row, is reserved, and waits until it fits. What can go to
 * disk sooner, such as a sort, takes an equal share of the rest, and never waits. Threads that have
 * a reservation and need more would deadlock if they waited for room. Instead one of them at a time
 * goes over the budget.
 */
public final class MemoryBudget {
  public static final MemoryBudget PROCESS = new MemoryBudget(Runtime.getRuntime().maxMemory() / 3);

  private static final Cleaner CLEANER = Cleaner.create();
  private static final int UNIT_BYTES = 1024;
  private static final long SMALLEST_SHARE = 2 << 20;

  private final int units;
  private final Semaphore free;
  private final AtomicInteger shares = new AtomicInteger();
  private final Set<Thread> holders = ConcurrentHashMap.newKeySet();
  private final Lock overdraft = new ReentrantLock(true);

  /** Work that may throw a checked exception. */
  public interface Work<E extends Exception> {
    void run() throws E;
  }

  MemoryBudget(long bytes) {
    this.units = Math.toIntExact(bytes / UNIT_BYTES);
    this.free = new Semaphore(units, true);
  }

  public long bytes() {
    return (long) units * UNIT_BYTES;
  }

  /**
   * Does work once there is room for it. Work that needs more than the whole budget runs alone. It
   * must not wait for another thread's work.
   */
  public <E extends Exception> void reserve(long bytes, Work<E> work) throws E {
    int wanted = (int) Math.min(units, (bytes + UNIT_BYTES - 1) / UNIT_BYTES);
    if (wanted == 0) {
      work.run();
    } else if (!holders.contains(Thread.currentThread())) {
      reserveFirst(wanted, work);
    } else if (free.tryAcquire(wanted)) {
      try {
        work.run();
      } finally {
        free.release(wanted);
      }
    } else {
      overdraft.lock();
      try {
        work.run();
      } finally {
        overdraft.unlock();
      }
    }
  }

  private <E extends Exception> void reserveFirst(int wanted, Work<E> work) throws E {
    try {
      free.acquire(wanted);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    try {
      holders.add(Thread.currentThread());
      work.run();
    } finally {
      holders.remove(Thread.currentThread());
      free.release(wanted);
    }
  }

  public Share share() {
    Share share = new Share();
    share.claim();
    return share;
  }

  /** For a buffer that will likely stay small. It lessens no other's share until it is claimed. */
  public Share unclaimedShare() {
    return new Share();
  }

  /** One buffer's claim. A task that is cancelled without closing it loses it when collected. */
  public final class Share implements AutoCloseable {
    private Cleaner.@Nullable Cleanable release;

    private Share() {}

    public void claim() {
      if (release == null) {
        shares.incrementAndGet();
        release = CLEANER.register(this, shares::decrementAndGet);
      }
    }

    /** How much the buffer may hold now. It changes as other tasks come and go. */
    public long bytes() {
      long rest = (long) free.availablePermits() * UNIT_BYTES;
      return Math.max(SMALLEST_SHARE, rest / Math.max(1, shares.get() + (release == null ? 1 : 0)));
    }

    @Override
    public void close() {
      if (release != null) {
        release.clean();
      }
    }
  }
}
