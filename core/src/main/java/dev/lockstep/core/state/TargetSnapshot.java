package dev.lockstep.core.state;

/**
 * One snapshot of a target, from which a live view can merge the changes of the same epoch.
 *
 * @param shape whose current version the snapshot has, under the names that it has there
 */
public record TargetSnapshot(Mark mark, long snapshotId, Shape shape) {}
