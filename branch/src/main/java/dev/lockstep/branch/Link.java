package dev.lockstep.branch;

/**
 * How a branch and its parent stand to each other.
 *
 * <p>A merge makes the source's frozen state the new common base. The source then has no changes
 * left. The target's changes are those by which it still differs from that state, and they are kept
 * here. So a value that was carried over or overridden never counts again, an unmerged change is
 * never overwritten unseen, and neither changelog is needed from before the last merge.
 *
 * @param pairing from the parent to the child
 */
record Link(Pairing pairing, Delta parent, Delta child) {}
