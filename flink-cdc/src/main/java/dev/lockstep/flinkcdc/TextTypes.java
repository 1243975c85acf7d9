package dev.lockstep.flinkcdc;

import io.debezium.connector.postgresql.PostgresType;
import io.debezium.connector.postgresql.TypeRegistry;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;

/**
 * Tells the decoder that every column is text, so that it hands values on as PostgreSQL printed
 * them. Its own conversions fail on infinite numerics and turn arrays of arrays into nulls.
 */
final class TextTypes extends TypeRegistry {
  /** Null while the superclass loads the real types. */
  private final @Nullable PostgresType text;

  TextTypes(PostgresConnection catalog) {
    super(catalog);
    text = super.get(Oid.TEXT);
  }

  @Override
  public PostgresType get(int oid) {
    return text == null ? super.get(oid) : text;
  }

  @Override
  public PostgresType get(String name) {
    return text == null ? super.get(name) : text;
  }
}
