package dev.lockstep.sink.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/**
 * Where a table's files go, as its own properties say, and which files there are its own.
 *
 * <p>Tables may share a {@code write.data.path}. So each name carries a mark of its table, and
 * outside the table's location only a file with that mark is ever taken for the table's.
 *
 * @param placement the table's properties that move its files
 */
public record TableFolder(String location, Map<String, String> placement) {
  static final String PREFIX = "lockstep-";

  private static final Pattern PLACEMENT =
      Pattern.compile(
          "write\\.((data|metadata)\\.path|object-storage\\.(enabled|partitioned-paths)|location-provider\\..*)");
  private static final Pattern DATA_NAME = Pattern.compile(PREFIX + ".*\\.(parquet|puffin|tmp)");
  private static final Pattern ANY_MARK = Pattern.compile("-of\\p{XDigit}{12}[-.][^/]*$");

  public static TableFolder of(Table table) {
    return new TableFolder(
        LocationUtil.stripTrailingSlash(table.location()), placementIn(table.properties()));
  }

  public static Map<String, String> placementIn(Map<String, String> properties) {
    Map<String, String> placement = new HashMap<>(properties);
    placement.keySet().removeIf(PLACEMENT.asMatchPredicate().negate());
    return placement;
  }

  public static String name(String file) {
    return file.substring(file.lastIndexOf('/') + 1);
  }

  public static boolean hasLabel(String file, String label) {
    return name(file).startsWith(PREFIX + label);
  }

  /** Whether Lockstep wrote this file of rows, and no other tool that works on the same table. */
  public static boolean isLockstepData(String file) {
    return DATA_NAME.matcher(name(file)).matches();
  }

  /**
   * @param label starts the file's name, and ends with a hyphen unless it is empty
   */
  public OutputFile newFile(FileIO io, String label, String extension) {
    String name = PREFIX + label + UUID.randomUUID() + mark() + "." + extension;
    return io.newOutputFile(
        LocationProviders.locationsFor(location, placement).newDataLocation(name));
  }

  /** The table's files, committed or not. A store that cannot list files shows none. */
  public List<FileInfo> list(FileIO io) {
    List<FileInfo> files = new ArrayList<>();
    if (io instanceof SupportsPrefixOperations store) {
      store.listPrefix(location + "/").forEach(files::add);
      files.removeIf(
          file -> ANY_MARK.matcher(file.location()).find() && !isMarked(file.location()));
      for (String folder : otherFolders()) {
        for (FileInfo file : store.listPrefix(folder)) {
          if (isMarked(file.location())) {
            files.add(file);
          }
        }
      }
    }
    return files;
  }

  boolean isMarked(String file) {
    return name(file).contains(mark());
  }

  String mark() {
    return "-of" + UUID.nameUUIDFromBytes(location.getBytes(UTF_8)).toString().substring(24);
  }

  private Set<String> otherFolders() {
    return Stream.of(TableProperties.WRITE_DATA_LOCATION, TableProperties.WRITE_METADATA_LOCATION)
        .flatMap(key -> Stream.ofNullable(placement.get(key)))
        .map(folder -> LocationUtil.stripTrailingSlash(folder) + "/")
        .filter(folder -> !folder.startsWith(location + "/"))
        .collect(toSet());
  }
}
