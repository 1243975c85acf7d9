package dev.lockstep.core.json;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.testkit.ReleasedSamples;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds every stored document of every module to its frozen samples and its pinned keys. */
class StoredFormatsTest {
  private static final Path PINNED = Path.of("src/test/resources/stored-keys.txt");
  private static final Map<String, List<Class<?>>> FORMATS = formats();

  static Set<String> names() {
    return FORMATS.keySet();
  }

  /** A format may have further types that read only a part of it. */
  @ParameterizedTest
  @MethodSource("names")
  void readsItsSamplesAndLosesNothingOfThem(String name) throws IOException {
    List<Path> samples = samples(name);
    assertThat(samples).as("the files %s*.json in the folders layout-*", name).isNotEmpty();
    for (Path sample : samples) {
      String stored = Files.readString(sample);
      List<String> rewritten =
          FORMATS.get(name).stream().map(type -> rewrite(type, stored, sample)).toList();
      assertThat(rewritten)
          .anySatisfy(json -> assertThat(fields(json)).containsAll(fields(stored)));
    }
  }

  /**
   * A line may gain a key that ends in {@code ?}, which is an optional one. Any other change to it
   * keeps some lakes from being read, and needs a new version of the format.
   */
  @Test
  void keysAndConstantsAreThePinnedOnes() throws IOException {
    List<String> lines = new ArrayList<>();
    Set<Class<?>> seen = new HashSet<>();
    FORMATS.forEach(
        (name, types) -> {
          for (Class<?> type : types) {
            StoredDocument format = type.getAnnotation(StoredDocument.class);
            lines.add("%s has %s %d".formatted(name, format.versionKey(), format.version()));
            String path = format.contentKey().isEmpty() ? name : name + "." + format.contentKey();
            describe(path, StoredFormat.READER.constructType(type), seen, lines);
          }
        });
    Path found =
        Files.write(Files.createDirectories(Path.of("target")).resolve("stored-keys.txt"), lines);

    assertThat(found).hasSameTextualContentAs(PINNED);
  }

  /** Adds a line for each record and enum, under the first path that leads to it. */
  private static void describe(String path, JavaType type, Set<Class<?>> seen, List<String> lines) {
    Class<?> raw = type.getRawClass();
    if (type.isContainerType()) {
      describe(path + "[]", type.getContentType(), seen, lines);
    } else if (!raw.getName().startsWith("dev.lockstep.") || !seen.add(raw)) {
      return;
    } else if (raw.isEnum()) {
      lines.add(path + " is one of " + Json.write(raw.getEnumConstants()));
    } else if (raw.isAnnotationPresent(JsonSubTypes.class)) {
      for (JsonSubTypes.Type kind : raw.getAnnotation(JsonSubTypes.class).value()) {
        describe(
            path + "(" + kind.name() + ")",
            StoredFormat.READER.constructType(kind.value()),
            seen,
            lines);
      }
    } else {
      List<BeanPropertyDefinition> keys =
          StoredFormat.READER.getDeserializationConfig().introspect(type).findProperties().stream()
              .filter(BeanPropertyDefinition::hasConstructorParameter)
              .sorted(Comparator.comparing(BeanPropertyDefinition::getName))
              .toList();
      lines.add(path + ": " + keys.stream().map(StoredFormatsTest::key).collect(joining(" ")));
      keys.forEach(key -> describe(path + "." + key.getName(), key.getPrimaryType(), seen, lines));
    }
  }

  private static String key(BeanPropertyDefinition key) {
    return key.getName() + (key.getMetadata().getValueNulls() == Nulls.FAIL ? "" : "?");
  }

  private static <T> String rewrite(Class<T> type, String stored, Path origin) {
    StoredFormat<T> format = StoredFormat.of(type);
    T document = format.read(stored, origin);
    String json = format.write(document);
    assertThat(format.read(json, origin)).isEqualTo(document);
    return json;
  }

  private static Set<String> fields(String json) {
    return ReleasedSamples.fields(Json.read(json, Object.class));
  }

  private static List<Path> samples(String name) throws IOException {
    List<Path> samples = new ArrayList<>();
    try (DirectoryStream<Path> modules = Files.newDirectoryStream(Path.of(".."))) {
      for (Path module : modules) {
        for (int layout = 1; layout <= Lake.LAYOUT; layout++) {
          Path folder = module.resolve("src/test/resources/layout-" + layout);
          if (Files.isDirectory(folder)) {
            try (DirectoryStream<Path> files =
                Files.newDirectoryStream(folder, name + "{,-*}.json")) {
              files.forEach(samples::add);
            }
          }
        }
      }
    }
    return samples;
  }

  private static Map<String, List<Class<?>>> formats() {
    Map<String, List<Class<?>>> formats = new TreeMap<>();
    new ClassFileImporter()
            .withImportOption(location -> !location.contains("Test"))
            .importPackages("dev.lockstep")
            .stream()
            .filter(type -> type.isAnnotatedWith(StoredDocument.class))
            .sorted(Comparator.comparing(JavaClass::getName))
            .map(JavaClass::reflect)
            .forEach(
                type ->
                    formats
                        .computeIfAbsent(
                            type.getAnnotation(StoredDocument.class).name(),
                            name -> new ArrayList<>())
                        .add(type));
    return formats;
  }
}
