package dev.lockstep.job.source;

import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.MirrorConfig;
import java.util.ServiceLoader;

/** Opens the slot with the reader that {@code source.reader} names. */
final class Readers {
  private Readers() {}

  static ChangeStream open(MirrorConfig config) {
    String name = config.source().reader();
    if (name.equals("native")) {
      return BacklogStream.open(config);
    }
    for (ChangeStream.Provider provider :
        ServiceLoader.load(ChangeStream.Provider.class, Readers.class.getClassLoader())) {
      if (provider.name().equals(name)) {
        return provider.open(config);
      }
    }
    throw LockstepException.usage(
        "source.reader is " + name + ", which is not on the job's class path",
        "put lockstep-" + name + ".jar into usrlib, or name it with `flink run --classpath`");
  }
}
