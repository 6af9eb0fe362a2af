package dev.perfquet.formats.parquet;

import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Table;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;

/// Derives a table's Parquet schema from its definition.
final class ParquetSchema {
  private ParquetSchema() {}

  static MessageType of(Table table) {
    Types.MessageTypeBuilder schema = Types.buildMessage();
    schema.addField(text(Types.optional(PrimitiveTypeName.BINARY), "run_id"));
    table.columns().forEach(column -> schema.addField(field(column)));
    return schema.named(table.name());
  }

  private static org.apache.parquet.schema.Type field(Column column) {
    String name = column.name();
    return switch (column.type()) {
      case INT -> Types.optional(PrimitiveTypeName.INT32).named(name);
      case LONG -> Types.optional(PrimitiveTypeName.INT64).named(name);
      case DOUBLE -> Types.optional(PrimitiveTypeName.DOUBLE).named(name);
      case BOOLEAN -> Types.optional(PrimitiveTypeName.BOOLEAN).named(name);
      case TIMESTAMP ->
          Types.optional(PrimitiveTypeName.INT64)
              .as(LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.MICROS))
              .named(name);
      case TEXT -> text(Types.optional(PrimitiveTypeName.BINARY), name);
      case TEXT_LIST -> Types.requiredList().element(requiredText("element")).named(name);
      case TEXT_MAP ->
          Types.requiredMap().key(requiredText("key")).value(requiredText("value")).named(name);
    };
  }

  private static org.apache.parquet.schema.Type requiredText(String name) {
    return text(Types.required(PrimitiveTypeName.BINARY), name);
  }

  private static org.apache.parquet.schema.Type text(
      Types.PrimitiveBuilder<org.apache.parquet.schema.PrimitiveType> builder, String name) {
    return builder.as(LogicalTypeAnnotation.stringType()).named(name);
  }
}
