import com.linecorp.armeria.common.SessionProtocol;
import com.linecorp.armeria.server.ServerPort;
import io.unitycatalog.server.UnityCatalogServer;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;

/**
 * Starts Unity Catalog with a host, a port and a folder of settings. The server has no setting for
 * its host and would listen on every interface, so the address is replaced before it starts.
 */
public class Start {
  public static void main(String[] arguments) throws Exception {
    int port = Integer.parseInt(arguments[1]);
    UnityCatalogServer unity =
        UnityCatalogServer.builder().port(port).configurationFolder(Path.of(arguments[2])).build();
    Object server = field(unity, "server").get(unity);
    Object reloadable = field(server, "config").get(server);
    Object config = field(reloadable, "delegate").get(reloadable);
    InetSocketAddress address = new InetSocketAddress(arguments[0], port);
    field(config, "ports").set(config, List.of(new ServerPort(address, SessionProtocol.HTTP)));
    unity.start();
    Thread.currentThread().join();
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
