package dev.lockstep.mirror.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.selection.Treatment;
import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.value.Mask;
import dev.lockstep.core.value.MaskKey;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
  private static final String MINIMAL = "name: shop\nsource:\n  url: postgresql://app@db/shop\n";
  private static final String FULL =
      """
      name: Shop
      source:
        url: postgresql://app@db:6432/shop
        tables: [public.*]
        exclude: public.tmp_*
        replica-identity: never
        subscribers-prepared: yes
        reader: Flink-CDC
      lake:
        catalog: {type: rest, s3: {endpoint: here}}
        prefix: eu_
        trino-catalog: iceberg
        deletes: Vector
        upkeep: Lockstep
      schemas:
        public: {lake-name: shop}
      tables:
        public.orders:
          lake-name: sales
          keep-columns: [id, placed, card]
          leave-out-columns: [card]
          partition-by: [Day(placed), bucket(16, id)]
          sort-by: [placed DESC, id asc]
          deletes: rewrite
          mask-columns: {Email: Hash, phone: last(4)}
          types: {total: decimal(18, 4)}
          where: WHERE region = 'eu';
          history: no

          removed-partitions: Keep
          properties: {write.parquet.compression-codec: gzip}
      capture-interval: 1s
      apply-interval: 2m
      max-hold: 3m
      visibility-delay: 4s
      retention: 5d
      query-age: 6m
      erase-within: 7h
      mask-key: pepper
      parallelism: 8
      on-lost-slot: resync
      copy: {tables: 9, connections: 10, max-rate: 11 MB/s}
      ddl: {include-query: yes, max-message-size: 11 kB, on-destructive: PAUSE}
      """;

  @TempDir Path folder;

  private MirrorConfig read(String yaml) {
    return ConfigFile.parse(yaml, folder, Map.of()).resolve(Map.of());
  }

  @Test
  void defaults() {
    MirrorConfig config = read(MINIMAL);
    assertThat(config)
        .isEqualTo(
            new MirrorConfig(
                "shop",
                config.source(),
                new LakeSettings("shop", "", folder.resolve("lake"), Map.of(), "lockstep"),
                config.selection(),
                Duration.ofSeconds(5),
                Duration.ofMinutes(5),
                Duration.ofMinutes(1),
                Duration.ofSeconds(2),
                Duration.ofDays(7),
                Duration.ofMinutes(30),
                null,
                Math.min(4, Runtime.getRuntime().availableProcessors()),
                OnLostSlot.STOP,
                new CopyConfig(2, 2, 0),
                new DdlConfig(false, 1 << 20, OnDestructive.APPLY)));
    assertThat(config.source().manageIdentity()).isTrue();
    assertThat(config.source().subscribersPrepared()).isFalse();
    assertThat(config.source().reader()).isEqualTo("native");
    assertThat(config.selection().includes("any", "table")).isTrue();
  }

  @Test
  void everyKey() {
    MirrorConfig config = read(FULL);
    assertThat(config)
        .isEqualTo(
            new MirrorConfig(
                "shop",
                config.source(),
                new LakeSettings(
                    "shop",
                    "eu_",
                    null,
                    Map.of("type", "rest", "s3.endpoint", "here"),
                    "iceberg",
                    new Housekeeping(false, Duration.ofSeconds(90))),
                config.selection(),
                Duration.ofSeconds(1),
                Duration.ofMinutes(2),
                Duration.ofMinutes(3),
                Duration.ofSeconds(4),
                Duration.ofDays(5),
                Duration.ofMinutes(6),
                Duration.ofHours(7),
                8,
                OnLostSlot.RESYNC,
                new CopyConfig(9, 10, 11 << 20),
                new DdlConfig(true, 11 << 10, OnDestructive.PAUSE)));
    assertThat(config.source()).hasToString("postgresql://app@db:6432/shop");
    assertThat(config.source().manageIdentity()).isFalse();
    assertThat(config.source().subscribersPrepared()).isTrue();
    assertThat(config.source().reader()).isEqualTo("flink-cdc");
    Selection selection = config.selection();
    assertThat(selection).hasToString("[public.*] except [public.tmp_*]");
    assertThat(selection.lakeSchema("public")).isEqualTo("shop");
    assertThat(selection.lakeTable("public", "orders")).contains("sales");
    assertThat(selection.columns("public", "orders"))
        .contains(
            new ColumnRule(List.of("id", "placed", "card"), List.of("card", "Email", "phone")));
    assertThat(selection.layout("public", "orders"))
        .isEqualTo(
            new TableLayout(
                List.of("day(placed)", "bucket(16, id)"),
                List.of("placed desc", "id"),
                Map.of("write.parquet.compression-codec", "gzip"),
                DeleteMode.REWRITE));
    assertThat(selection.layout("public", "other").deletes()).isEqualTo(DeleteMode.VECTOR);
    Mask hash = new Mask(Mask.Method.HASH, 0, new MaskKey("pepper").fingerprint());
    assertThat(selection.treatment("public", "orders"))
        .isEqualTo(
            new Treatment(
                Map.of("Email", hash, "phone", new Mask(Mask.Method.LAST, 4, "")),
                Map.of("total", ValueType.decimal(18, 4)),
                "region = 'eu'",
                false,
                true));
    assertThat(config.toString()).doesNotContain("pepper");
  }

  @Test
  void upkeepByTheCatalogRulesErasureOut() {
    String byCatalog = MINIMAL + "\nlake: {upkeep: catalog}\n";

    assertThat(read(byCatalog).lake().housekeeping().byCatalog()).isTrue();
    assertThatThrownBy(() -> read(byCatalog + "erase-within: 30d"))
        .hasMessageContaining("erase-within must delete");
  }

  @Test
  void noKeyEscapesTheTestAboveOrTheManual() throws IOException {
    String manual = Files.readString(Path.of("../docs/configuration.md"));
    Stream.of(
            ConfigReader.KEYS,
            ConfigReader.SOURCE_KEYS,
            ConfigReader.LAKE_KEYS,
            ConfigReader.COPY_KEYS,
            ConfigReader.DDL_KEYS,
            SelectionReader.SCHEMA_KEYS,
            SelectionReader.TABLE_KEYS)
        .flatMap(List::stream)
        .forEach(
            key -> {
              assertThat(FULL + "path:").contains(key + ":");
              assertThat(manual).containsPattern(key + "[`:.]");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsWhatWindowsSaves(String encoding) throws IOException {
    String text = "\uFEFF" + MINIMAL + "Capture-Interval: 10 s\nlake:\n  path: ../see\n";
    Path file = folder.resolve("mirror.yaml");
    Files.writeString(file, text.replace("\n", "\r\n"), Charset.forName(encoding));

    MirrorConfig config = ConfigFile.load(file).resolve();
    assertThat(config.captureInterval()).hasSeconds(10);
    assertThat(config.lake().path()).isEqualTo(folder.resolveSibling("see"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          aply-interval: 1m | unknown key "aply-interval" | did you mean "apply-interval"
          copy: {max-rate: 50} | not a rate | 50MB
          copy: {conections: 1} | under copy | did you mean "connections"
          apply-interval: 10 | "10" is not a duration | 10s
          capture-interval: 0s | cannot be zero | 1s
          parallelism: 0 | "0" is not allowed | 1 to 128
          on-lost-slot: ignore | "ignore" is not allowed | stop or resync
          name: again | also on line 1 | keep one
          NAME: again | given twice | keep one
          retention: ${UNSET} | UNSET is not set | export UNSET
          lake: {path: 's3://bucket/x'} | not a folder | lake.catalog
          lake: {path: a, catalog: {type: rest}} | both | keep path
          lake: ./lake | must hold keys | key: value
          tables: {orders: {}} | schema.table | public.orders
          tables: {a.*: {lake-name: b}} | many tables one name | without *
          tables: {a.b: {partition-by: week(c)}} | not a partition transform | day(c)
          tables: {a.b: {leave-out-columns: 'c, d'}} | not one column | [a, b]
          tables: {a.b: {keep-columns: []}} | is empty | source.exclude
          """)
  void aMistakeIsNamedWithItsLine(String line, String cause, String cure) {
    assertThatExceptionOfType(LockstepException.class)
        .isThrownBy(() -> read(MINIMAL + line))
        .withMessageStartingWith("lockstep.yaml, line 4: ")
        .withMessageContaining(cause)
        .satisfies(e -> assertThat(e.hint()).contains(cure))
        .satisfies(e -> assertThat(e.kind()).isEqualTo(LockstepException.Kind.USAGE));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "source:\n  url: \"postgresql://a:hunter2@db/x",
        "source:\n  url:postgresql://a:hunter2@db/x",
        "source:\n\turl: postgresql://a:hunter2@db/x",
        "source: {url: postgresql://a:x,hunter2@db/x}",
        "source:\n  url: postgresql://a:hunter2",
        "source:\n  url: postgresql://db/x?password=a&hunter2=b",
        "source:\n  url: host=db password=hunter2",
        "lake: {catalog: {token: *hunter2}}",
        "lake: {catalog: {token: !hunter2 }}"
      })
  void noErrorQuotesAPassword(String yaml) {
    assertThatExceptionOfType(LockstepException.class)
        .isThrownBy(() -> read("name: shop\n" + yaml))
        .withNoCause()
        .satisfies(e -> assertThat(e.getMessage() + e.hint()).doesNotContain("hunter2"));
  }

  @Test
  void whatComesWithAPasteFromAWebPageIsNamed() {
    assertThatThrownBy(() -> ConfigFile.parse("name:\u00a0 shop\nsource:\n  url: x", folder))
        .hasMessageContaining("line 1: this line has a no-break space");
    assertThatThrownBy(() -> ConfigFile.parse("```yaml\nname: shop\n```", folder))
        .hasMessageContaining("line 1: ``` is Markdown");
  }

  @Test
  void aVariableIsReadWhereTheConfigIsResolved() throws Exception {
    String yaml = "name: shop\nsource:\n  url: postgresql://app:${PW}@db/shop\n";
    PortableConfig config = ConfigFile.parse(yaml, folder, Map.of("PW", "hunter2"));

    assertThat(serialized(config)).doesNotContain("hunter2");
    assertThat(password(elsewhere(config).resolve(Map.of("PW", "a@b/%41?user=c"))))
        .isEqualTo("a@b/%41?user=c");
  }

  @Test
  void aTypedSecretIsReadFromTheFileAgain() throws Exception {
    Path file = folder.resolve("lockstep.yaml");
    Files.writeString(
        file,
        """
        name: shop
        source: {url: 'postgresql://app:hunter1@db/shop'}
        lake:
          catalog:
            uri: jdbc:postgresql://db/catalog?password=hunter2
            credential: client:hunter3
            header.Authorization: Bearer hunter4
            s3: {secret-access-key: hunter5}
            gcp.auth.credentials-json: hunter6
        """);
    PortableConfig config = ConfigFile.load(file);
    assertThat(serialized(config)).contains("secret-access-key").doesNotContain("hunter");
    MirrorConfig resolved = elsewhere(config).resolve();
    assertThat(password(resolved)).isEqualTo("hunter1");
    assertThat(resolved.lake().catalog()).containsEntry("s3.secret-access-key", "hunter5");
    assertThat(resolved.toString()).doesNotContain("hunter");

    Files.delete(file);
    assertThat(password(config.resolve())).isEqualTo("hunter1");
    assertThatThrownBy(elsewhere(config)::resolve).hasMessageContaining("holds a secret");
  }

  private static String password(MirrorConfig config) {
    return config.source().endpoint().properties().get("password");
  }

  private static String serialized(PortableConfig config) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(config);
    }
    return bytes.toString(ISO_8859_1);
  }

  /** The config as another process sees it, to which the id of its secrets means nothing. */
  private static PortableConfig elsewhere(PortableConfig config) throws Exception {
    byte[] bytes = serialized(config).getBytes(ISO_8859_1);
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(bytes)) {
          {
            enableResolveObject(true);
          }

          @Override
          protected Object resolveObject(Object read) {
            return read instanceof UUID ? UUID.randomUUID() : read;
          }
        }) {
      return (PortableConfig) in.readObject();
    }
  }
}
