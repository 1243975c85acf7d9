package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.Lake;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;

/** A catalog that takes only ASCII names, and moves no table between namespaces. */
class NarrowCatalogTest extends MirrorSuite {
  /** The embedded catalog with those limits. */
  public static final class Narrow extends JdbcCatalog {
    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
      if (!from.namespace().equals(to.namespace()) || !to.toString().matches("[\\w.]+")) {
        throw new BadRequestException("cannot rename %s to %s", from, to);
      }
      super.renameTable(from, to);
    }
  }

  @Test
  void followsRenamesMovesAndDrops() {
    mirror
        .set(
            "lake",
            FaultyCatalog.config(folder)
                .replace(FaultyCatalog.class.getName(), "'" + Narrow.class.getName() + "'"))
        .set("retention", "1s")
        .set("query-age", "1s")
        .execute(
            """
            CREATE SCHEMA "été"; CREATE TABLE "été"."表" AS SELECT 1 AS id;
            CREATE TABLE a AS SELECT 2 AS id; CREATE TABLE b AS SELECT 3 AS id;
            CREATE TABLE e (day int PRIMARY KEY) PARTITION BY LIST (day);
            CREATE TABLE e1 PARTITION OF e DEFAULT; INSERT INTO e VALUES (4)""")
        .start()
        .assertMirrored();
    assertThat(mirror.names()).containsExactly("ete.u8868", "public.a", "public.b", "public.e");
    int kept = mirror.table("public.a").table().id();
    int moved = mirror.table("public.e").table().id();

    mirror
        .execute(
            """
        ALTER TABLE a RENAME TO c; ALTER TABLE b RENAME TO a; ALTER TABLE c RENAME TO b;
        INSERT INTO e VALUES (5); ALTER TABLE e SET SCHEMA "été"; INSERT INTO "été".e VALUES (6)""")
        .assertMirrored()
        .execute("DELETE FROM \"été\".e WHERE day = 4")
        .assertMirrored();

    assertThat(mirror.table("public.b").table().id()).isEqualTo(kept);
    assertThat(mirror.rows("ete.e")).hasSize(2);
    Lake lake = mirror.lake();
    TestMirror.waitFor(
        () ->
            lake.catalog().listTables(Namespace.of("public")).size() == 2
                && !lake.catalog().tableExists(lake.changelogId(moved)));
  }
}
