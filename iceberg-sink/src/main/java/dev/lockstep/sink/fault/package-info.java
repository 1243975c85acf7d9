/** Named places at which tests make the job fail. */
@NullMarked
package dev.lockstep.sink.fault;

import org.jspecify.annotations.NullMarked;
