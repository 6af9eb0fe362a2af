package dev.perfquet.formats.perf;

import static dev.perfquet.formats.perf.PerfAbi.CONTEXT_KERNEL;
import static dev.perfquet.formats.perf.PerfAbi.CONTEXT_MAX;
import static dev.perfquet.formats.perf.PerfAbi.CONTEXT_USER;
import static dev.perfquet.formats.perf.PerfAbi.MISC_CPUMODE;
import static dev.perfquet.formats.perf.PerfAbi.MISC_KERNEL;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.symbols.AddressSpace;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Stacks;
import java.util.regex.Pattern;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/// Turns samples' call chains into rows of `stacks`, one for each distinct stack.
final class CallStacks {
  /// Past this many, the stacks seen are forgotten, to keep memory flat. One seen again gets a
  /// second id.
  private static final int MOST_REMEMBERED = 300_000;

  private final Symbolizer symbolizer;
  private final TableWriter rows;
  private final Long2LongHashMap idByHash = new Long2LongHashMap(-1);
  private Name[] frames = new Name[256];
  private long nextId;
  private @Nullable Name site;
  private int lastDepth;

  CallStacks(Symbolizer symbolizer, TableWriter rows) {
    this.symbolizer = symbolizer;
    this.rows = rows;
  }

  /// Returns the id of a sample's stack, or [Cells#NULL] if it has none.
  long idOf(PerfRecord sample, @Nullable AddressSpace process) {
    int at = sample.chainAt();
    int count = at < 0 ? 0 : sample.count(at);
    if (frames.length < count) {
      frames = new Name[count];
    }
    long context = (sample.misc() & MISC_CPUMODE) == MISC_KERNEL ? CONTEXT_KERNEL : CONTEXT_USER;
    int depth = 0;
    site = null;
    boolean interrupted = true;
    boolean inUserCode = false;
    boolean reachedEntry = false;
    boolean endsInRuntime = false;
    long hash = 0;
    for (int i = 1; i <= count; i++) {
      long address = sample.u64(at + 8 * i);
      if (address >= CONTEXT_MAX && address < 0) {
        context = address;
        interrupted = true;
        continue;
      }
      // A return address can be the first byte of the next function, so look at the call before it.
      long instruction = interrupted ? address : address - 1;
      if (context == CONTEXT_KERNEL) {
        symbolizer.findKernel(instruction);
      } else {
        inUserCode = true;
        // Without frame pointers the kernel follows whatever the register holds. From here on it is
        // noise.
        if (!symbolizer.find(context == CONTEXT_USER ? process : null, instruction)
            && !interrupted) {
          break;
        }
        reachedEntry |= symbolizer.symbol().entry();
        site = site != null || symbolizer.inRuntime() ? site : symbolizer.symbol().frame();
        endsInRuntime = !interrupted && symbolizer.inUnnamedRuntime();
      }
      interrupted = false;
      Name frame = symbolizer.symbol().frame();
      frames[depth++] = frame;
      hash = Long.rotateLeft(hash * 0x9E3779B97F4A7C15L, 29) + frame.hash();
    }
    boolean truncated =
        !reachedEntry && (depth >= sample.event().maxStack || (inUserCode && !endsInRuntime));
    lastDepth = depth;
    return depth == 0 ? Cells.NULL : intern(truncated ? ~hash : hash, depth, truncated);
  }

  /// Returns the innermost user frame outside the C library, of the stack that was last given.
  @Nullable Name site() {
    return site;
  }

  /// Returns whether that stack's innermost frame has a name in which the pattern is found.
  boolean innermostMatch(Pattern pattern) {
    return lastDepth > 0 && pattern.matcher(frames[0].text()).find();
  }

  private long intern(long hash, int depth, boolean truncated) {
    long id = idByHash.get(hash);
    if (id < 0) {
      if (idByHash.size() == MOST_REMEMBERED) {
        idByHash.clear();
      }
      id = nextId++;
      idByHash.put(hash, id);
      rows.row().set(Stacks.STACK_ID, id).set(Stacks.TRUNCATED, truncated);
      for (int i = depth - 1; i >= 0; i--) {
        rows.append(Stacks.FRAMES, frames[i]);
      }
    }
    return id;
  }
}
