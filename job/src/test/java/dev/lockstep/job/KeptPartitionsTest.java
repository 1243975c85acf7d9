package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The rows of a removed partition exist nowhere else, whatever befalls the mirror. */
@Tag("faults")
class KeptPartitionsTest extends MirrorSuite {
  @Test
  void outlastAReturnALostSlotAndARollback() {
    mirror.set("tables", "{public.e: {removed-partitions: keep}}").set("on-lost-slot", "resync");
    mirror
        .execute(
            "CREATE TABLE e (day int PRIMARY KEY) PARTITION BY LIST (day)",
            "CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1); CREATE TABLE e2 PARTITION OF e FOR VALUES IN (2)",
            "CREATE TABLE rest PARTITION OF e DEFAULT; INSERT INTO e VALUES (1), (2), (3)")
        .sync();

    mirror
        .execute(
            "ALTER TABLE e DETACH PARTITION e1",
            "ALTER TABLE e ATTACH PARTITION e1 FOR VALUES IN (1)",
            "DROP TABLE e1")
        .sync();
    assertThat(mirror.rows("public.e")).as("after a return").hasSize(3);

    mirror
        .execute(
            "DROP TABLE e2",
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()")
        .sync();
    assertThat(mirror.rows("public.e")).as("after a lost slot").hasSize(3);

    long earlier = mirror.target("public.e").currentSnapshot().snapshotId();
    mirror.execute("INSERT INTO e VALUES (4)").sync();
    mirror.target("public.e").manageSnapshots().rollbackTo(earlier).commit();
    mirror.execute("INSERT INTO e VALUES (5)").sync();
    assertThat(mirror.rows("public.e")).as("after a rollback").hasSize(5);
  }
}
