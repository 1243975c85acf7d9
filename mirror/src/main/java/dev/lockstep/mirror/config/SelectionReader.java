package dev.lockstep.mirror.config;

import static dev.lockstep.core.error.Spelling.quote;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.selection.NamePattern;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.TableName;
import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.value.MaskKey;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The keys that choose, rename and lay out tables. */
final class SelectionReader {
  static final List<String> SCHEMA_KEYS = List.of("lake-name");
  static final List<String> TABLE_KEYS =
      List.of(
          "lake-name",
          "keep-columns",
          "leave-out-columns",
          "partition-by",
          "sort-by",
          "properties",
          "deletes",
          "mask-columns",
          "where",
          "types",
          "history",
          "removed-partitions");

  private static final String COLUMN = "[\\p{L}\\p{M}\\p{N}_]+";
  private static final Pattern TRANSFORM =
      Pattern.compile(
          "C|(year|month|day|hour)\\(C\\)|(bucket|truncate)\\([1-9]\\d{0,8}, C\\)"
              .replace("C", COLUMN));
  private static final Pattern SORT_KEY = Pattern.compile(COLUMN + "( desc)?");

  private SelectionReader() {}

  static Selection read(Setting root) {
    Setting tables = root.get("source").get("tables");
    if (tables.isPresent() && tables.items().isEmpty()) {
      throw tables.error("is empty", "list some tables, or leave the key out to mirror all");
    }
    List<Selection.SchemaRule> schemaRules = new ArrayList<>();
    root.get("schemas").entries().forEach((key, rule) -> schemaRules.add(schemaRule(key, rule)));
    MaskKey maskKey =
        root.get("mask-key")
            .optional(SelectionReader::notEmpty)
            .map(MaskKey::new)
            .orElse(MaskKey.NONE);
    List<Selection.TableRule> tableRules = new ArrayList<>();
    root.get("tables")
        .entries()
        .forEach((key, rule) -> tableRules.add(tableRule(key, rule, maskKey)));
    return new Selection(
        tables.list(TableName::parse),
        root.get("source").get("exclude").list(TableName::parse),
        schemaRules,
        tableRules,
        root.get("lake").get("deletes").choice(DeleteMode.POSITION),
        maskKey);
  }

  private static Selection.SchemaRule schemaRule(String key, Setting rule) {
    return new Selection.SchemaRule(
        rule.located(() -> NamePattern.parse(key)),
        rule.allowing(SCHEMA_KEYS).get("lake-name").required(SelectionReader::lakeName));
  }

  private static Selection.TableRule tableRule(String key, Setting rule, MaskKey maskKey) {
    TableName name = rule.located(() -> TableName.parse(key));
    Setting lakeName = rule.allowing(TABLE_KEYS).get("lake-name");
    if (lakeName.isPresent() && !name.table().isLiteral()) {
      throw lakeName.error("would give many tables one name", "name the table without *");
    }
    Setting keep = rule.get("keep-columns");
    if (keep.isPresent() && keep.items().isEmpty()) {
      throw keep.error("is empty", "list some columns, or put the table in source.exclude");
    }
    Setting leaveOut = rule.get("leave-out-columns");
    return new Selection.TableRule(
        name,
        lakeName.optional(SelectionReader::lakeName).orElse(null),
        new ColumnRule(keep.list(SelectionReader::column), leaveOut.list(SelectionReader::column)),
        leaveOut.isPresent() && leaveOut.items().isEmpty(),
        transforms(rule.get("partition-by")),
        rule.get("sort-by").list(SelectionReader::sortKey),
        PropertyRules.ofTable(rule.get("properties")),
        rule.get("deletes").choice(DeleteMode.class).orElse(null),
        TreatmentReader.read(rule, maskKey));
  }

  static String column(String text) {
    NamePattern name = NamePattern.parse(text);
    if (!name.isLiteral() || (text.contains(",") && !text.startsWith("\""))) {
      throw LockstepException.usage(
          quote(text) + " is not one column", "list each column in full, as [a, b]");
    }
    return name.text();
  }

  /** Mends {@code [bucket(16, id)]}, which YAML cuts in two at the comma. */
  private static List<String> transforms(Setting setting) {
    List<String> transforms = new ArrayList<>();
    for (Iterator<Setting> items = setting.items().iterator(); items.hasNext(); ) {
      Setting item = items.next();
      String start = item.required(text -> text);
      boolean cut = start.contains("(") && !start.contains(")") && items.hasNext();
      String whole = cut ? start + "," + items.next().required(text -> text) : start;
      transforms.add(item.located(() -> transform(whole)));
    }
    return List.copyOf(transforms);
  }

  private static String transform(String text) {
    String normalized =
        text.toLowerCase(Locale.ROOT).replaceAll(" *([(),]) *", "$1").replace(",", ", ");
    if (!TRANSFORM.matcher(normalized).matches()) {
      throw LockstepException.usage(
          quote(text) + " is not a partition transform",
          "write a column's lake name, or year(c), month(c), day(c), hour(c), bucket(16, c) or"
              + " truncate(4, c)");
    }
    return normalized;
  }

  private static String sortKey(String text) {
    String normalized =
        text.toLowerCase(Locale.ROOT).replaceAll(" +", " ").replaceFirst(" asc$", "");
    if (!SORT_KEY.matcher(normalized).matches()) {
      throw LockstepException.usage(
          quote(text) + " is not a sort key", "write a column's lake name, then desc if you like");
    }
    return normalized;
  }

  static String lakeName(String text) {
    if (!text.matches(COLUMN)) {
      throw LockstepException.usage(
          quote(text) + " cannot be a name in the lake", "use letters, digits and _");
    }
    return text.toLowerCase(Locale.ROOT);
  }

  static String notEmpty(String text) {
    if (text.isEmpty()) {
      throw LockstepException.usage("it is empty", "give a value, or leave the key out");
    }
    return text;
  }
}
