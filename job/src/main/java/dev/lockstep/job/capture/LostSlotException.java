package dev.lockstep.job.capture;

/** The slot can no longer supply every change after the lake's position. */
public final class LostSlotException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public LostSlotException(String reason) {
    super(reason);
  }
}
