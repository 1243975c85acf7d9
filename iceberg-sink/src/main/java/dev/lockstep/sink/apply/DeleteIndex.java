package dev.lockstep.sink.apply;

import dev.lockstep.sink.row.RowKey;
import java.util.Arrays;
import java.util.List;

/**
 * The deletes that have yet to find their rows: a hash table from a row's key to a count, in flat
 * arrays, at about 40 bytes beside each key.
 */
final class DeleteIndex {
  static final int ABSENT = -1;

  private int[] slots = new int[64];

  /**
   * Eight bits for each slot. Most rows have no delete, and this says so from the processor's
   * cache.
   */
  private long[] filter = new long[8];

  private int[] hashes = new int[32];
  private int[] keyEnds = new int[32];
  private int[] counts = new int[32];
  private long[] lastSequences = new long[32];
  private byte[] keys = new byte[256];
  private int size;
  private long pending;

  int size() {
    return size;
  }

  /** How many deletes have not found a row. */
  long pending() {
    return pending;
  }

  /** Counts a delete, and returns its entry. */
  int add(RowKey key, int hash, long sequence) {
    int entry = find(key, hash);
    if (entry == ABSENT) {
      entry = insert(key, hash);
    }
    counts[entry]++;
    pending++;
    lastSequences[entry] = Math.max(lastSequences[entry], sequence);
    return entry;
  }

  int find(RowKey key, int hash) {
    if ((filter[filterWord(hash)] & (1L << hash)) == 0) {
      return ABSENT;
    }
    int mask = slots.length - 1;
    for (int slot = hash & mask; slots[slot] != 0; slot = (slot + 1) & mask) {
      int entry = slots[slot] - 1;
      if (hashes[entry] == hash
          && Arrays.equals(keys, keyStart(entry), keyEnds[entry], key.bytes(), 0, key.length())) {
        return entry;
      }
    }
    return ABSENT;
  }

  long lastSequence(int entry) {
    return lastSequences[entry];
  }

  boolean isPending(int entry) {
    return counts[entry] > 0;
  }

  /** Uses up one of an entry's deletes, if it has one left. */
  boolean take(int entry) {
    if (entry == ABSENT || counts[entry] == 0) {
      return false;
    }
    counts[entry]--;
    pending--;
    return true;
  }

  /** Visits a key, with its last sequence, once for each delete that has not found a row. */
  void forEachPending(KeyVisitor visitor) {
    RowKey key = new RowKey(List.of(), false);
    for (int entry = 0; entry < size; entry++) {
      key.of(keys, keyStart(entry), keyEnds[entry] - keyStart(entry));
      for (int left = counts[entry]; left > 0; left--) {
        visitor.visit(key, lastSequences[entry], 0, 0);
      }
    }
  }

  private int keyStart(int entry) {
    return entry == 0 ? 0 : keyEnds[entry - 1];
  }

  private int insert(RowKey key, int hash) {
    if (size == hashes.length) {
      grow();
    }
    int start = keyStart(size);
    if (start + key.length() > keys.length) {
      keys = Arrays.copyOf(keys, 2 * keys.length);
    }
    System.arraycopy(key.bytes(), 0, keys, start, key.length());
    keyEnds[size] = start + key.length();
    hashes[size] = hash;
    link(size);
    return size++;
  }

  private void grow() {
    hashes = Arrays.copyOf(hashes, 2 * size);
    keyEnds = Arrays.copyOf(keyEnds, 2 * size);
    counts = Arrays.copyOf(counts, 2 * size);
    lastSequences = Arrays.copyOf(lastSequences, 2 * size);
    slots = new int[4 * size];
    filter = new long[slots.length / 8];
    for (int entry = 0; entry < size; entry++) {
      link(entry);
    }
  }

  private int filterWord(int hash) {
    return (hash >>> 6) & (filter.length - 1);
  }

  private void link(int entry) {
    filter[filterWord(hashes[entry])] |= 1L << hashes[entry];
    int mask = slots.length - 1;
    int slot = hashes[entry] & mask;
    while (slots[slot] != 0) {
      slot = (slot + 1) & mask;
    }
    slots[slot] = entry + 1;
  }
}
