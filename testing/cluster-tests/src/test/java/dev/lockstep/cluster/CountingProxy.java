package dev.lockstep.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.core.runtime.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Passes HTTP on to a loopback port, and counts the requests by method and the bytes each way. */
final class CountingProxy implements AutoCloseable {
  private static final Pattern REQUEST = Pattern.compile("(GET|HEAD|PUT|POST|DELETE) /");

  private final ServerSocket listener =
      new ServerSocket(0, 50, InetAddress.getByName(Parts.LOOPBACK));
  private final Map<String, Long> counts = new ConcurrentSkipListMap<>();

  CountingProxy(String endpoint) throws IOException {
    Threads.daemon("proxy", () -> accept(URI.create(endpoint).getPort())).start();
  }

  String endpoint() {
    return "http://" + Parts.LOOPBACK + ":" + listener.getLocalPort();
  }

  /** What has passed since the last call. */
  Map<String, Long> take() {
    Map<String, Long> taken = new TreeMap<>();
    counts.keySet().forEach(key -> taken.put(key, counts.remove(key)));
    return taken;
  }

  private void accept(int port) {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(Parts.LOOPBACK, port);
        Threads.daemon("proxy-up", () -> pass(client, server, "bytes sent")).start();
        Threads.daemon("proxy-down", () -> pass(server, client, "bytes received")).start();
      }
    } catch (IOException closed) {
      // The measurement is over.
    }
  }

  private void pass(Socket from, Socket to, String direction) {
    byte[] buffer = new byte[1 << 16];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      for (int length = from.getInputStream().read(buffer);
          length > 0;
          length = from.getInputStream().read(buffer)) {
        Matcher request = REQUEST.matcher(new String(buffer, 0, Math.min(length, 8), UTF_8));
        if (request.lookingAt()) {
          counts.merge(request.group(1), 1L, Long::sum);
        }
        counts.merge(direction, (long) length, Long::sum);
        to.getOutputStream().write(buffer, 0, length);
      }
    } catch (IOException closed) {
      // Either side may end a connection.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
