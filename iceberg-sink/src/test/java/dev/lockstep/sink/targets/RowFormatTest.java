package dev.lockstep.sink.targets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.spill.Sorter;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class RowFormatTest {
  @Test
  void mergesRunsThatWereSpilled() {
    Schema schema = new Schema(Types.NestedField.optional(1, "text", Types.StringType.get()));
    List<String> texts = new Random(1729).ints(2000, 0, 500).mapToObj(Integer::toString).toList();

    List<String> sorted = new ArrayList<>();
    try (Sorter<StructLike> sorter =
        new Sorter<>(Comparators.forType(schema.asStruct()), new RowFormat(schema), 40_000)) {
      texts.forEach(text -> sorter.add(Row.of(new Utf8(text))));
      sorter.sorted().forEach(row -> sorted.add(row.get(0, CharSequence.class).toString()));
    }
    assertThat(sorted).isEqualTo(texts.stream().sorted().toList());
  }
}
