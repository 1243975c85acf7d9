package dev.lockstep.mirror.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Note;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.mirror.task.Lane;
import dev.lockstep.mirror.task.Task;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.sink.round.ApplyJob;
import dev.lockstep.sink.round.Outcome;
import java.sql.Connection;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies one table, and forks the parts of a large apply.
 *
 * @param mayAskForCopy whether to ask capture for a copy if the target turns out to have diverged
 */
public record ApplyTable(ApplyJob job, boolean mayAskForCopy) implements Task<Outcome> {
  private static final Logger LOG = LoggerFactory.getLogger(ApplyTable.class);

  @Override
  public Outcome run(TaskContext context) {
    MirrorConfig config = context.config();
    TableDescription source = job.table().source();
    TableLayout layout = config.selection().layout(source.schema(), source.name());
    Outcome outcome =
        job.run(
            context.lake(),
            new ForkedParts(context, job.table().id(), job.name()),
            layout,
            config.lifetimes());
    if (outcome.needsCopy() && mayAskForCopy) {
      // A stale job sees damage that is only the work of its successor.
      context.lake().requireTerm();
      try (Connection connection = config.source().connect()) {
        new Notes(config, context.lake())
            .post(connection, new Note.Recopy(outcome.table(), requireNonNull(outcome.failure())));
      } catch (SQLException | LockstepException e) {
        LOG.warn("cannot ask for a copy of {} yet: {}", source.qualifiedName(), e.getMessage());
      }
    }
    return outcome;
  }

  @Override
  public Class<Outcome> resultType() {
    return Outcome.class;
  }

  @Override
  public Lane lane() {
    return Lane.APPLY;
  }
}
