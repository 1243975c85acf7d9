/** What Lockstep needs of Azure's storage beyond Iceberg's own client. */
@NullMarked
package dev.lockstep.azure;

import org.jspecify.annotations.NullMarked;
