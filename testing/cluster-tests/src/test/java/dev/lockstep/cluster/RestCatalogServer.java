package dev.lockstep.cluster;

import jakarta.servlet.DispatcherType;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/** Iceberg's reference REST server on loopback, over a new warehouse in S3, in some manner. */
final class RestCatalogServer implements AutoCloseable {
  private record Vended(Map<String, String> credentials, Instant reusedUntil) {}

  private final Manner manner;
  private final Map<String, String> store = S3Server.shared().newWarehouse();
  private final String warehouse = store.get("warehouse");
  private final Set<String> buckets = new ConcurrentSkipListSet<>(Set.of(warehouse));
  private final Map<String, Vended> vended = new ConcurrentHashMap<>();

  private final Server server = new Server(new InetSocketAddress(Parts.LOOPBACK, 0));
  private final JdbcCatalog backend =
      new JdbcCatalog() {
        @Override
        protected String defaultWarehouseLocation(TableIdentifier table) {
          Optional<String> place = manner.place(warehouse);
          place.filter(location -> !location.startsWith(warehouse)).ifPresent(buckets::add);
          return place.orElseGet(() -> super.defaultWarehouseLocation(table));
        }

        @Override
        public boolean dropTable(TableIdentifier id, boolean purge) {
          Table table =
              purge && manner.purgesWholeLocation() && tableExists(id) ? loadTable(id) : null;
          boolean dropped = super.dropTable(id, purge);
          if (table != null) {
            ((SupportsPrefixOperations) table.io()).deletePrefix(table.location() + "/");
          }
          return dropped;
        }
      };
  private volatile Duration credentialsLast = Duration.ofMinutes(15);

  RestCatalogServer() throws Exception {
    this(Manner.REFERENCE);
  }

  RestCatalogServer(Manner manner) throws Exception {
    this.manner = manner;
    Map<String, String> properties = new HashMap<>(store);
    properties.putAll(
        Map.of(
            "uri", "jdbc:sqlite:" + Parts.newFolder("rest").resolve("catalog.db"),
            "clients", "1",
            "jdbc.schema-version", "V1",
            "io-impl", "org.apache.iceberg.aws.s3.S3FileIO"));
    backend.initialize("backend", properties);
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new Adapter())), "/*");
    context.addFilter(
        new RequestSigner(table -> credentials(backend.loadTable(table).location())),
        "/*",
        EnumSet.of(DispatcherType.REQUEST));
    server.setHandler(context);
    server.start();
  }

  /** What a client needs, as the properties of {@code lake.catalog}. */
  Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>(store);
    properties.put("type", "rest");
    properties.put("uri", "http://" + Parts.LOOPBACK + ":" + server.getURI().getPort());
    if (!manner.vends().isEmpty()) {
      properties.putAll(
          Map.of("s3.access-key-id", "nobody", "s3.secret-access-key", "opens-nothing"));
    }
    return properties;
  }

  /** The location of every file of its tables and views. */
  List<String> files() {
    return buckets.stream().flatMap(bucket -> S3Server.shared().objects(bucket).stream()).toList();
  }

  void letCredentialsLast(Duration life) {
    credentialsLast = life;
    vended.clear();
  }

  private Map<String, String> credentials(String location) {
    Instant now = Instant.now();
    return vended
        .compute(
            location,
            (same, known) ->
                known != null && known.reusedUntil().isAfter(now)
                    ? known
                    : new Vended(
                        S3Server.shared()
                            .credentialsFor(
                                location,
                                now.plus(credentialsLast),
                                manner.vends().toArray(String[]::new)),
                        now.plus(credentialsLast.dividedBy(8))))
        .credentials();
  }

  private final class Adapter extends RESTCatalogAdapter {
    Adapter() {
      super(backend);
    }

    @Override
    protected <T extends RESTResponse> T execute(
        HTTPRequest request,
        Class<T> type,
        Consumer<ErrorResponse> errors,
        Consumer<Map<String, String>> headers) {

      Manner.Refusal refusal = manner.refuse(request, warehouse).orElse(null);
      if (refusal != null) {
        errors.accept(
            ErrorResponse.builder()
                .responseCode(refusal.status())
                .withType("Refused")
                .withMessage(refusal.message())
                .build());
        throw new RESTException("refused");
      }
      T response = super.execute(request, type, errors, headers);
      if (response instanceof ConfigResponse config) {
        return type.cast(
            ConfigResponse.builder()
                .withOverrides(config.overrides())
                .withEndpoints(config.endpoints().stream().filter(manner::offers).toList())
                .build());
      } else if (response instanceof LoadTableResponse table && !manner.vends().isEmpty()) {
        Map<String, String> access =
            manner.signs()
                ? Map.of(
                    "s3.remote-signing-enabled", "true", "s3.chunked-encoding-enabled", "false")
                : credentials(table.tableMetadata().location());
        return type.cast(
            LoadTableResponse.builder()
                .withTableMetadata(table.tableMetadata())
                .addAllConfig(access)
                .build());
      }
      return response;
    }
  }

  @Override
  public void close() throws Exception {
    server.stop();
    backend.close();
  }
}
