package dev.lockstep.branch;

import dev.lockstep.branch.database.Node;
import dev.lockstep.branch.database.Session;
import dev.lockstep.branch.report.Merge;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.mirror.config.BranchConfig;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.mirror.stream.OlderJob;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A mirror's source and all its branches, held by one command at a time. */
final class Family implements AutoCloseable {
  static final String MAIN = "main";

  private final PortableConfig config;
  private final Map<String, Node> nodes = new HashMap<>();
  private final Session lock;
  private final Documents<Branch> branches;
  private final Documents<Merge> merges;

  Family(PortableConfig config) throws SQLException {
    this.config = config;
    MirrorConfig settings = config.resolve();
    if (!Lake.exists(settings.lake())) {
      throw LockstepException.refused(
          "the mirror " + settings.name() + " has not started yet", "run `lockstep sync` first");
    }
    this.lock = new Session(settings.source().connect());
    try {
      lock.query(
          "SELECT 1 FROM pg_advisory_lock(hashtextextended(?, 0))",
          "lockstep branches of " + settings.name());
      Node main = Node.open(MAIN, config);
      nodes.put(MAIN, main);
      OlderJob.refuse(settings, main.lake(), lock.connection());
      this.branches = branchesIn(main.lake());
      this.merges = new Documents<>(main.lake(), Documents.MERGES, Merge.class);
    } catch (SQLException | RuntimeException e) {
      close();
      throw e;
    }
  }

  static Documents<Branch> branchesIn(Lake lake) {
    return new Documents<>(lake, Documents.BRANCHES, Branch.class);
  }

  PortableConfig config() {
    return config;
  }

  Documents<Branch> branches() {
    return branches;
  }

  Documents<Merge> merges() {
    return merges;
  }

  Branch branch(String name) {
    return branches
        .get(name)
        .orElseThrow(
            () ->
                LockstepException.usage(
                    name.equals(MAIN)
                        ? "main is the mirror's own source"
                        : "there is no branch " + name,
                    "`lockstep branch list` shows the branches"));
  }

  Node node(String name) {
    return nodes.computeIfAbsent(
        name, absent -> Node.open(name, BranchConfig.of(config, name, branch(name).url())));
  }

  /** The child of two branches that are parent and child. */
  Branch child(String one, String other) {
    Branch child =
        Stream.of(one, other).filter(name -> !name.equals(MAIN)).map(this::branch).toList().stream()
            .filter(branch -> branch.parent().equals(branch.name().equals(one) ? other : one))
            .findFirst()
            .orElseThrow(
                () ->
                    LockstepException.usage(
                        one + " and " + other + " are not parent and child",
                        "merge along the tree, one step at a time"));
    if (child.link() == null) {
      throw LockstepException.refused(
          "the creation of " + child.name() + " did not finish",
          "drop the branch and its database, and create it again");
    }
    return child;
  }

  /** Refuses while a merge into this branch, or between it and one other, is blocked. */
  void refuseIfBlocked(String target, String child) {
    for (Branch branch : branches.all()) {
      Merge merge = branch.merging() == null ? null : branch.merging().merge();
      if (merge != null && (merge.targetBranch().equals(target) || branch.name().equals(child))) {
        throw LockstepException.refused(
            "the merge "
                + merge.mergeId()
                + " from "
                + merge.sourceBranch()
                + " into "
                + merge.targetBranch()
                + " is blocked",
            "finish it with `lockstep branch continue` or `lockstep branch abort`");
      }
    }
  }

  @Override
  public void close() throws SQLException {
    try (lock) {
      nodes.values().forEach(Node::close);
    }
  }
}
