package dev.lockstep.ddl;

import static dev.lockstep.ddl.ChangeClass.DESTRUCTIVE;
import static dev.lockstep.ddl.ChangeClass.REQUIRES_VALIDATION;
import static dev.lockstep.ddl.ChangeClass.SAFE_ADDITIVE;
import static dev.lockstep.ddl.ChangeClass.SEMANTIC;
import static dev.lockstep.ddl.ChangeClass.UNSUPPORTED;

import dev.lockstep.ddl.Subcommand.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Turns changed facts into subcommands. Facts about columns are {@link TableDiff}'s. */
final class FactSteps {
  private FactSteps() {}

  /**
   * The steps for one object's facts.
   *
   * @param retyped whether a column changed its type, for which PostgreSQL makes constraints anew
   */
  static List<Subcommand> of(List<Fact> facts, boolean retyped) {
    List<Subcommand> steps = new ArrayList<>();
    for (Fact fact : facts) {
      if (!(retyped && remade(fact, facts))) {
        step(fact, facts).ifPresent(steps::add);
      }
    }
    return steps;
  }

  private static boolean remade(Fact fact, List<Fact> facts) {
    return fact.kind().equals("constraint")
        && facts.stream()
            .anyMatch(
                other ->
                    other.kind().equals("constraint")
                        && Objects.equals(other.before(), fact.after())
                        && Objects.equals(other.after(), fact.before()));
  }

  private static Optional<Subcommand> step(Fact fact, List<Fact> facts) {
    return Optional.ofNullable(
        switch (fact.kind()) {
          case "name" -> renaming(Action.RENAME, fact);
          case "schema" -> renaming(Action.SET_SCHEMA, fact);
          case "constraint" -> constraint(fact).on(fact.columns());
          case "not_valid" ->
              fact.after() == null && Fact.find(facts, "constraint", fact.key()).isEmpty()
                  ? Subcommand.of(Action.VALIDATE_CONSTRAINT, REQUIRES_VALIDATION)
                      .named(fact.before(), null)
                      .on(fact.columns())
                  : null;
          case "label" ->
              fact.before() == null
                  ? Subcommand.of(Action.ADD_LABEL, SAFE_ADDITIVE)
                      .named(fact.after(), null)
                      .defined(fact.definition())
                  : renaming(Action.RENAME_LABEL, fact);
          case "parent" -> parent(fact, Fact.find(facts, "bound", 0));
          case "replica_identity", "options", "tablespace" -> setting(fact, SAFE_ADDITIVE);
          case "deferral" ->
              Fact.find(facts, "constraint", fact.key()).isEmpty() ? setting(fact, SEMANTIC) : null;
          case "owner", "persistence", "row_security", "force_row_security", "trigger_states" ->
              setting(fact, SEMANTIC);
          default -> null;
        });
  }

  private static Subcommand renaming(Action action, Fact fact) {
    return Subcommand.of(action, SEMANTIC).named(fact.after(), fact.before());
  }

  private static Subcommand constraint(Fact fact) {
    if (fact.before() == null) {
      return Subcommand.of(Action.ADD_CONSTRAINT, REQUIRES_VALIDATION)
          .named(fact.after(), null)
          .defined(fact.definition());
    }
    return fact.after() == null
        ? Subcommand.of(Action.DROP_CONSTRAINT, DESTRUCTIVE).named(fact.before(), null)
        : renaming(Action.RENAME_CONSTRAINT, fact);
  }

  private static Subcommand parent(Fact fact, Optional<Fact> bound) {
    if (bound.isEmpty()) {
      return Subcommand.of(Action.SET, UNSUPPORTED)
          .named("inherits", fact.before())
          .defined(fact.after());
    }
    return fact.after() == null
        ? Subcommand.of(Action.DETACH, DESTRUCTIVE).named(fact.before(), null)
        : Subcommand.of(Action.ATTACH, SEMANTIC)
            .named(fact.after(), null)
            .defined(bound.get().after());
  }

  private static Subcommand setting(Fact fact, ChangeClass changeClass) {
    return Subcommand.of(Action.SET, changeClass)
        .named(fact.kind(), fact.before())
        .defined(fact.after());
  }
}
