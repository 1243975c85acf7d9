package dev.lockstep.core.state;

/**
 * What a catalog does not allow of names. It is found out once, when a mirror begins.
 *
 * @param asciiOnly whether names of tables and namespaces must be in ASCII
 * @param fixedNamespaces whether a table must stay in the namespace in which it was created
 */
public record NameLimits(boolean asciiOnly, boolean fixedNamespaces) {
  public static final NameLimits NONE = new NameLimits(false, false);
}
