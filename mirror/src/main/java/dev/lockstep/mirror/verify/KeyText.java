package dev.lockstep.mirror.verify;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Texts;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/** A key as a person would look it up in the source, cut to fit a line. */
final class KeyText {
  private static final int LONGEST = 120;

  private final StringBuilder text = new StringBuilder();

  private KeyText() {}

  static String of(List<Column> columns, Values row) {
    KeyText key = new KeyText();
    for (int i = 0; i < columns.size() && key.hasRoom(); i++) {
      key.text.append(i == 0 ? "" : ", ").append(columns.get(i).sourceName()).append('=');
      String exact = row.exact(i);
      if (exact != null) {
        key.quote(exact);
      } else {
        key.append(columns.get(i).type(), row.value(i));
      }
    }
    return key.hasRoom() ? key.text.toString() : key.text.substring(0, LONGEST) + "...";
  }

  private boolean hasRoom() {
    return text.length() <= LONGEST;
  }

  private void append(ValueType type, @Nullable Object value) {
    if (value == null) {
      text.append("NULL");
      return;
    }
    switch (type.kind()) {
      case BOOLEAN, INT, LONG, FLOAT, DOUBLE -> text.append(value);
      case UUID, TIME, COMMIT_TIME -> quote(String.valueOf(Texts.print(type, value)));
      case DECIMAL, MONEY -> text.append(((BigDecimal) value).stripTrailingZeros().toPlainString());
      case STRING -> quote(value.toString());
      case DATE -> quote(DateTimeUtil.dateFromDays((Integer) value).toString());
      case TIMESTAMP -> quote(DateTimeUtil.timestampFromMicros((Long) value).toString());
      case TIMESTAMPTZ -> quote(DateTimeUtil.timestamptzFromMicros((Long) value).toString());
      case BYTEA, GEOMETRY -> {
        ByteBuffer bytes = ((ByteBuffer) value).duplicate();
        byte[] start = new byte[Math.min(bytes.remaining(), LONGEST)];
        bytes.get(start);
        quote("\\x" + HexFormat.of().formatHex(start));
      }
      case VECTOR, LIST, STRUCT, VARIANT -> text.append("...");
    }
  }

  private void quote(String value) {
    text.append('\'');
    for (int i = 0; i < value.length() && hasRoom(); i++) {
      char next = value.charAt(i);
      text.append(Character.isISOControl(next) ? '?' : next).append(next == '\'' ? "'" : "");
    }
    text.append('\'');
  }
}
