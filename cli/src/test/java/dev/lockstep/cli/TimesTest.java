package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimesTest {
  private static final Instant NOW = Instant.parse("2026-03-02T10:00:00Z");

  @ParameterizedTest
  @CsvSource({
    "2026-03-01, 2026-03-01T00:00:00Z",
    "2026/3/1 4:30, 2026-03-01T04:30:00Z",
    "2026-03-01t14:30:05.25z, 2026-03-01T14:30:05.250Z",
    "2026-03-01 14:30:05.123456+01, 2026-03-01T13:30:05.123456Z",
    "2026-03-01 14:30 -0530, 2026-03-01T20:00:00Z",
    "2026-03-01 14:30 utc, 2026-03-01T14:30:00Z",
    "2026-07-01 14:30 Europe/Berlin, 2026-07-01T12:30:00Z",
    "2026-03-01 14:30 America/Chicago, 2026-03-01T20:30:00Z",
    "Midnight, 2026-03-02T00:00:00Z",
    "yesterday 23:00, 2026-03-01T23:00:00Z",
    "09:15, 2026-03-02T09:15:00Z",
    "10 minutes ago, 2026-03-02T09:50:00Z",
    "now, 2026-03-02T10:00:00Z"
  })
  void readsWhatPeopleType(String text, Instant time) {
    assertThat(Times.parse(text, NOW)).contains(time);
  }

  @Test
  void refusesWhatIsNoTime() {
    assertThat(Times.parse("closing", NOW)).isEmpty();
    assertThat(Times.parse("01/03/2026", NOW)).isEmpty();
    assertThatThrownBy(() -> Times.parse("2026-02-30", NOW)).hasMessageContaining("is no time");
  }
}
