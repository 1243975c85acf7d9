package dev.lockstep.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class LocalPostgresTest {
  @Test
  void survivesARestartAndLeavesNothingBehind() throws Exception {
    LocalPostgres server = LocalPostgres.start(Map.of("work_mem", "7MB"));
    try (server) {
      server.restart();
      assertThat(show(server, "wal_level")).isEqualTo("logical");
      assertThat(show(server, "work_mem")).isEqualTo("7MB");
    }
    assertThat(server.dataDirectory().getParent()).doesNotExist();
    assertThatThrownBy(() -> server.connect("postgres")).isInstanceOf(SQLException.class);
  }

  @Test
  void runsTheEmbeddedServerWhereNoneIsInstalled() throws Exception {
    try (LocalPostgres server = LocalPostgres.start(Optional.empty(), Map.of())) {
      assertThat(server.bin()).startsWith(server.dataDirectory().getParent());
      assertThat(Integer.parseInt(show(server, "server_version_num"))).isGreaterThan(140000);
    }
  }

  private static String show(LocalPostgres server, String setting) throws SQLException {
    try (Connection connection = server.connect("postgres");
        ResultSet row = connection.createStatement().executeQuery("SHOW " + setting)) {
      row.next();
      return row.getString(1);
    }
  }
}
