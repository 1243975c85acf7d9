package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.state.Batch;
import dev.lockstep.sink.past.Moment;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The stream lacks a new partition's rows until its copy begins. */
@Tag("faults")
class PastPartitionsTest extends MirrorSuite {
  @Test
  void onlyOneThatHasHadRowsLeavesAGapInThePast() {
    mirror
        .execute(
            "CREATE TABLE e (day int PRIMARY KEY) PARTITION BY LIST (day)",
            "CREATE TABLE e0 PARTITION OF e FOR VALUES IN (0)",
            "CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1, 2)")
        .sync();
    mirror.execute(
        "CREATE TABLE e3 PARTITION OF e FOR VALUES IN (3)",
        "DROP TABLE e0",
        "INSERT INTO e VALUES (1)");
    Instant besideUnwritten = now();
    mirror.execute("INSERT INTO e VALUES (2)").sync();
    mirror.execute("CREATE TABLE e4 PARTITION OF e FOR VALUES IN (4)", "INSERT INTO e VALUES (4)");
    Instant besideEmptied = now();
    mirror.execute("DELETE FROM e4", "VACUUM e4").sync();

    assertThat(rowsAsOf(besideUnwritten)).hasSize(1);
    assertThatThrownBy(() -> rowsAsOf(besideEmptied)).hasMessageContaining("it awaited a copy");
  }

  private Instant now() {
    return Instant.EPOCH.plus(
        mirror.source().queryLong("SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::int8"),
        ChronoUnit.MICROS);
  }

  private List<String> rowsAsOf(Instant time) {
    Batch batch = Moment.lastBatch(mirror.lake());
    Moment moment = new Moment(mirror.lake(), batch, time, batch.end().tables());
    Moment.Source source = moment.source(batch.end().tables().get(0));
    return Contents.ofTarget(moment.read(source, folder.resolve("past")), source.shape());
  }
}
