package dev.perfquet.formats.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.table.Cells;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

/// Makes an Arrow batch from whole columns.
final class BatchBuilder implements AutoCloseable {
  private final BufferAllocator allocator;
  private final List<ArrowFieldNode> nodes = new ArrayList<>();
  private final List<ArrowBuf> buffers = new ArrayList<>();

  BatchBuilder(BufferAllocator allocator) {
    this.allocator = allocator;
  }

  /// Adds a field of int64, or if not `wide` of int32.
  void add(long[] cells, int count, boolean wide) {
    ArrowBuf validity = allValid(count);
    long valuesAt = buffer((long) count * (wide ? Long.BYTES : Integer.BYTES)).memoryAddress();
    int nulls = 0;
    for (int i = 0; i < count; i++) {
      if (cells[i] == Cells.NULL) {
        nulls++;
      }
      if (wide) {
        MemoryUtil.putLong(valuesAt + (long) i * Long.BYTES, cells[i]);
      } else {
        MemoryUtil.putInt(valuesAt + (long) i * Integer.BYTES, (int) cells[i]);
      }
    }
    if (nulls == count) {
      validity.setZero(0, validity.writerIndex());
    }
    for (int i = 0; nulls > 0 && nulls < count && i < count; i++) {
      if (cells[i] == Cells.NULL) {
        BitVectorHelper.unsetBit(validity, i);
      }
    }
    nodes.add(new ArrowFieldNode(count, nulls));
  }

  /// Adds a field of strings.
  void add(List<String> texts) {
    allValid(texts.size());
    ArrowBuf starts = buffer((texts.size() + 1L) * Integer.BYTES);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    starts.setInt(0, 0);
    for (int i = 0; i < texts.size(); i++) {
      bytes.writeBytes(texts.get(i).getBytes(UTF_8));
      starts.setInt((i + 1L) * Integer.BYTES, bytes.size());
    }
    buffer(bytes.size()).setBytes(0, bytes.toByteArray());
    nodes.add(new ArrowFieldNode(texts.size(), 0));
  }

  private ArrowBuf allValid(int count) {
    ArrowBuf validity = buffer(Math.ceilDiv(count, Byte.SIZE));
    return validity.setOne(0, validity.writerIndex());
  }

  private ArrowBuf buffer(long bytes) {
    buffers.add(allocator.buffer(bytes).writerIndex(bytes));
    return buffers.getLast();
  }

  /// Returns the batch, which outlives this builder and must be closed too.
  ArrowRecordBatch build(int rows) {
    return new ArrowRecordBatch(rows, nodes, buffers);
  }

  @Override
  public void close() {
    buffers.forEach(ArrowBuf::close);
  }
}
