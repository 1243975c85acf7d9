package dev.lockstep.job.source;

import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.MirrorConfig;
import java.util.Optional;
import java.util.ServiceLoader;

/** Finds the reader of the slot that {@code source.reader} names. */
public final class Readers {
  private Readers() {}

  /** Throws unless that reader is there, so that a start can fail before it creates a slot. */
  public static void require(MirrorConfig config) {
    provider(config);
  }

  static ChangeStream open(MirrorConfig config) {
    return provider(config)
        .map(provider -> provider.open(config))
        .orElseGet(() -> BacklogStream.open(config));
  }

  private static Optional<ChangeStream.Provider> provider(MirrorConfig config) {
    String name = config.source().reader();
    if (name.equals("native")) {
      return Optional.empty();
    }
    for (ChangeStream.Provider provider :
        ServiceLoader.load(ChangeStream.Provider.class, Readers.class.getClassLoader())) {
      if (provider.name().equals(name)) {
        return Optional.of(provider);
      }
    }
    throw LockstepException.usage(
        "source.reader is " + name + ", which is not on the job's class path",
        "put lockstep-" + name + ".jar into usrlib, or name it with `flink run --classpath`");
  }
}
