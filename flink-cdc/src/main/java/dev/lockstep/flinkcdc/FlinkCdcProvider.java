package dev.lockstep.flinkcdc;

import dev.lockstep.job.config.MirrorConfig;
import dev.lockstep.job.source.ChangeStream;

/** What the job finds when this module is on its class path. */
public final class FlinkCdcProvider implements ChangeStream.Provider {
  @Override
  public String name() {
    return "flink-cdc";
  }

  @Override
  public ChangeStream open(MirrorConfig config) {
    return ConnectorStream.open(config);
  }
}
