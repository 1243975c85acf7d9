package dev.lockstep.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.value.ValueType.Kind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CastsTest {
  @ParameterizedTest
  @CsvSource({
    "DOUBLE, DECIMAL, 5.0E-4, 0.00050",
    "DOUBLE, INT, 2.5, 2",
    "DECIMAL, LONG, -2.5, -3",
    "BOOLEAN, INT, t, 1",
    "INT, BOOLEAN, -7, t",
    "STRING, BOOLEAN, ' Off ', f",
    "STRING, INT, ' +7', 7",
    "STRING, INT, 1e999999999, 1e999999999",
    "TIMESTAMP, DATE, 0044-03-15 12:00:00 BC, 0044-03-15 BC",
    "STRING, TIMESTAMPTZ, 2026-03-01T14:30:00Z, 2026-03-01 14:30:00+00",
    "STRING, TIMESTAMP, 2026-03-01, 2026-03-01 00:00:00"
  })
  void spellsAValueAsItsNewType(Kind from, Kind to, String value, String cast) {
    assertThat(Casts.text(ValueType.of(from), ValueType.of(to), value)).isEqualTo(cast);
  }
}
