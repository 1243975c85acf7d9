/**
 * Live views and change feeds: the SQL that merges a target with its changelog at read time, and
 * the Iceberg views that hold it.
 *
 * <p>The text of a view is stored in the catalog and run by engines that know nothing of Lockstep,
 * so it carries its own proof that what it reads belongs together.
 */
@NullMarked
package dev.lockstep.sink.view;

import org.jspecify.annotations.NullMarked;
