package dev.lockstep.sink.parquet;

import java.net.URL;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Each Parquet writer makes a Hadoop configuration, which parses 100 kB of defaults from the class
 * path. None of them is used, and for a small file that takes longer than the writing.
 */
final class NoHadoopDefaults extends ClassLoader {
  private static final ClassLoader INSTANCE = new NoHadoopDefaults();

  private NoHadoopDefaults() {
    super(NoHadoopDefaults.class.getClassLoader());
  }

  /** A configuration keeps the class loader that its thread had when it was made. */
  static <T> T during(Supplier<T> creation) {
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    thread.setContextClassLoader(INSTANCE);
    try {
      return creation.get();
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  @Override
  public @Nullable URL getResource(String name) {
    return name.endsWith(".xml") ? null : super.getResource(name);
  }
}
