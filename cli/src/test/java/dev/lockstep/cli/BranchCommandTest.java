package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.json.Json;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BranchCommandTest {
  @Test
  void answersInTextAndJsonWithoutARunningJob(@TempDir Path folder) {
    try (Mirror mirror =
            new Mirror(
                folder,
                "CREATE TABLE items (id int PRIMARY KEY, price int); INSERT INTO items VALUES (2, 20)");
        TestDatabase dev = TestPostgres.shared().newDatabase()) {
      assertThat(branch(mirror, "list").err()).contains("has not started yet");
      mirror.must("sync");
      mirror.database().execute("DROP DATABASE " + dev.name());
      assertThat(branch(mirror, "create dev --adopt --url " + dev.url()).exitCode()).isEqualTo(2);
      assertThat(branch(mirror, "create dev --url " + dev.url()).err())
          .contains("REPLICA IDENTITY FULL");
      assertThat(mirror.run("drop", "--yes", "--delete-lake").err()).contains("branch drop");

      dev.execute("UPDATE items SET price = 30");
      mirror.database().execute("UPDATE items SET price = 35");
      Outcome failed = branch(mirror, "merge --source-branch dev --target-branch main");
      assertThat(failed.exitCode()).isOne();
      assertThat(failed.out())
          .contains(
              "from dev into main: failed.",
              "1  same_column_update  public.items {id=2}  ours: {price=35}  theirs: {price=30} (both sides changed price)");

      JsonNode past =
          Json.read(branch(mirror, "history --json").out(), JsonNode.class).path("merges").path(0);
      assertThat(past.path("conflict_count").asInt()).isOne();
      Outcome late =
          branch(
              mirror,
              "continue --json --target-branch main --merge-id " + past.path("merge_id").asText());
      assertThat(late.err()).contains("is failed, not blocked");
      assertThat(Json.read(late.out(), JsonNode.class).path("status").asText()).isEqualTo("failed");
    }
  }

  private static Outcome branch(Mirror mirror, String words) {
    return Outcome.of(
        Stream.concat(Stream.of(("branch " + words).split(" ")), Stream.of("-c", mirror.file()))
            .toArray());
  }
}
