package dev.lockstep.ddl;

/**
 * What a source database holds for one mirror.
 *
 * @param installed whether the schema {@code lockstep} is complete
 * @param version its format, or 0
 * @param triggers whether all event triggers are present and enabled
 * @param canInstall whether this role can create what is missing, or the setup script was run for
 *     it
 */
public record Installation(
    boolean installed,
    int version,
    boolean triggers,
    boolean publication,
    boolean canInstall,
    boolean canCreateTriggers) {}
