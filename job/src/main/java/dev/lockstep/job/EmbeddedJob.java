package dev.lockstep.job;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.mirror.task.Diagnosis;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobSubmissionResult;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HeartbeatManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.RpcOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Reference;
import org.apache.flink.util.SerializedThrowable;

/** The job on a Flink cluster inside this process, which listens on loopback only. */
public final class EmbeddedJob implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int SYNC_ATTEMPTS = 3;

  private final MiniCluster cluster;
  private final JobID id;
  private final LakeSettings lake;
  private final CompletableFuture<JobResult> result;
  private volatile boolean closed;

  /** Loaded once for all jobs of a process: it brings its own class loader, and takes a second. */
  private static final class Rpc {
    static final RpcSystem SYSTEM = RpcSystem.load();

    static {
      Runtime.getRuntime().addShutdownHook(new Thread(SYSTEM::close, "lockstep-rpc"));
    }
  }

  private EmbeddedJob(MiniCluster cluster, JobID id, LakeSettings lake) {
    this.lake = lake;
    this.cluster = cluster;
    this.id = id;
    this.result = cluster.requestJobResult(id);
  }

  /**
   * Does some work that must come before a start, and meanwhile has another core load Flink's RPC
   * system. Its class loader keeps it out of the class-data archive, so that takes a while.
   */
  public static <T> T whileLoading(Supplier<T> work) {
    FutureTask<?> loading =
        new FutureTask<>(
            () ->
                Rpc.SYSTEM
                    .localServiceBuilder(new Configuration())
                    .createAndStart()
                    .closeAsync()
                    .get());
    Threads.daemon("lockstep-rpc", loading).start();
    try {
      return work.get();
    } finally {
      Threads.join(loading);
    }
  }

  public static EmbeddedJob start(PortableConfig config, Goal goal) {
    return start(config, goal, Map.of());
  }

  /**
   * @param flinkSettings laid over the defaults
   */
  public static EmbeddedJob start(
      PortableConfig config, Goal goal, Map<String, String> flinkSettings) {
    MirrorConfig mirror = config.resolve();
    if (CatchUp.isRunning(mirror)) {
      throw LockstepException.refused(
          "another job is mirroring " + mirror.name(),
          "stop that one first: `lockstep status` shows what it has done");
    }
    Configuration settings = defaults(goal).set(PipelineOptions.NAME, mirror.slotName());
    flinkSettings.forEach(settings::setString);
    int taskManagers = settings.get(TaskManagerOptions.MINI_CLUSTER_NUM_TASK_MANAGERS);
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress(LOOPBACK)
                .setNumTaskManagers(taskManagers)
                .setNumSlotsPerTaskManager(
                    Math.floorDiv(mirror.parallelism() - 1, taskManagers) + 1)
                .build(),
            () -> Reference.borrowed(Rpc.SYSTEM));
    try {
      CompletableFuture<JobGraph> graph =
          CompletableFuture.supplyAsync(
              () -> graph(config, goal, settings),
              task -> Threads.daemon("lockstep-graph", task).start());
      cluster.start();
      JobSubmissionResult submitted = cluster.submitJob(graph.join()).join();
      return new EmbeddedJob(cluster, submitted.getJobID(), mirror.lake());
    } catch (Exception e) {
      cluster.closeAsync().exceptionally(ignored -> null).join();
      if (LockstepException.in(e).isEmpty()
          && LockstepException.causes(e).stream().anyMatch(IOException.class::isInstance)) {
        throw LockstepException.external(
            "cannot start Flink: " + e, "check the ports and the temporary folder", e);
      }
      throw Diagnosis.of(e, mirror.lake());
    }
  }

  /** Returns when the goal is reached or the job is closed, and throws if it fails for good. */
  public void await() {
    Optional<SerializedThrowable> failure;
    try {
      failure = Threads.join(result).getSerializedThrowable();
    } catch (RuntimeException e) {
      if (closed) {
        return;
      }
      throw e;
    }
    if (failure.isPresent() && !closed) {
      Throwable cause = failure.get().deserializeError(getClass().getClassLoader());
      throw Diagnosis.of(cause, lake);
    }
  }

  /** Takes a savepoint in this folder, and returns its path. */
  public String savepoint(Path folder) {
    return Threads.join(
        cluster.triggerSavepoint(
            id, folder.toUri().toString(), false, SavepointFormatType.CANONICAL));
  }

  /** Nothing needs saving first: the next job goes on from the lake. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      if (!result.isDone()) {
        cluster
            .cancelJob(id)
            .thenCompose(acknowledged -> result)
            .exceptionally(ended -> null)
            .join();
      }
      cluster.closeAsync().join();
    }
  }

  private static JobGraph graph(PortableConfig config, Goal goal, Configuration settings) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings);
    Topology.build(env, config, goal);
    return env.getStreamGraph().getJobGraph();
  }

  private static Configuration defaults(Goal goal) {
    Configuration settings =
        Topology.settings()
            .set(RestOptions.BIND_ADDRESS, LOOPBACK)
            .set(RestOptions.ADDRESS, LOOPBACK)
            .set(RestOptions.BIND_PORT, "0")
            .set(WebOptions.SUBMIT_ENABLE, false)
            .set(SecurityOptions.DELEGATION_TOKENS_ENABLED, false)
            .set(TaskManagerOptions.NETWORK_MEMORY_MIN, MemorySize.ofMebiBytes(32))
            .set(TaskManagerOptions.NETWORK_MEMORY_MAX, MemorySize.ofMebiBytes(32))
            // Within one process a late heartbeat means a pause, never a death.
            .set(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT, Duration.ofDays(1))
            .set(RpcOptions.ASK_TIMEOUT_DURATION, Duration.ofMinutes(5));
    return goal == Goal.RUN
        ? settings
            .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofMinutes(1))
            .set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, Integer.MAX_VALUE - 1)
            .set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay")
            .set(
                RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_MAX_BACKOFF,
                Duration.ofSeconds(30))
        : settings
            .set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay")
            .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, SYNC_ATTEMPTS)
            .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofSeconds(1));
  }
}
