package dev.lockstep.cli;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the first Ctrl-C or SIGTERM a request to stop. A second one ends the process.
 *
 * <p>A shutdown hook would not do: Iceberg's and Flink's own hooks run beside it, and take their
 * thread pools from under the job. The JDK's only way to handle a signal is in {@code
 * jdk.unsupported}, which is reached by reflection as javac warns of it whatever one does.
 */
final class StopOnSignal implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StopOnSignal.class);

  private final Runnable stop;
  private final List<Callable<?>> restores = new CopyOnWriteArrayList<>();
  private volatile boolean received;

  StopOnSignal(Runnable stop) {
    this.stop = stop;
    try {
      handle("INT");
      handle("TERM");
    } catch (ReflectiveOperationException e) {
      LOG.debug("a signal will end the job at once, which loses nothing", e);
    }
  }

  private void handle(String name) throws ReflectiveOperationException {
    Class<?> signalType = Class.forName("sun.misc.Signal");
    Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
    Method handle = signalType.getMethod("handle", signalType, handlerType);
    Runnable action = this::receive;
    MethodHandle run =
        MethodHandles.publicLookup()
            .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
            .bindTo(action);
    Object handler =
        MethodHandleProxies.asInterfaceInstance(
            handlerType, MethodHandles.dropArguments(run, 0, signalType));
    Object signal = signalType.getConstructor(String.class).newInstance(name);
    Object before = handle.invoke(null, signal, handler);
    restores.add(() -> handle.invoke(null, signal, before));
  }

  private void receive() {
    received = true;
    close();
    stop.run();
  }

  boolean received() {
    return received;
  }

  @Override
  public void close() {
    for (Callable<?> restore : restores) {
      try {
        restore.call();
      } catch (Exception e) {
        throw new IllegalStateException("cannot restore a signal's handler", e);
      }
    }
  }
}
