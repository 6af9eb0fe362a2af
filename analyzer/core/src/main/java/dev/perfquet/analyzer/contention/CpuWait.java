package dev.perfquet.analyzer.contention;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.Schedule;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.table.Runs;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Finds threads that were runnable but kept off the CPU, and who ran in their place.
public final class CpuWait implements Check {
  public static final String OUTSIDE = "outside this recording";

  /// More threads of one name than this are a pool, and get one finding.
  private static final int MOST_NAMED_APART = 4;

  private static final int MOST_FINDINGS = 10;

  // A wait is worth a mention from the first pair, and a warning from the second: its length, and
  // its share of the time that the thread wanted a CPU.
  private static final long MENTION_NS = 20_000_000;
  private static final double MENTION_SHARE = 0.05;
  private static final long WARNING_NS = 100_000_000;
  private static final double WARNING_SHARE = 0.30;

  /// Below this share of the run, even a starved thread made little difference.
  private static final double WARNING_SHARE_OF_RUN = 0.20;

  private static final class Party {
    final String label;
    final Map<String, Long> behind = new TreeMap<>();
    long runNs;
    long waitNs;

    Party(String label) {
      this.label = label;
    }

    double share() {
      return waitNs / (double) (runNs + waitNs);
    }
  }

  @Override
  public CheckKind kind() {
    return CheckKind.CPU_WAIT;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    return evidence.lacksSwitches();
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    Schedule schedule = evidence.schedule();
    Map<String, Long> sameName =
        schedule.accounts().stream()
            .collect(
                Collectors.groupingBy(account -> account.life().name(), Collectors.counting()));
    Function<Schedule.Account, String> label =
        account -> {
          long count = sameName.getOrDefault(account.life().name(), 1L);
          return count > MOST_NAMED_APART
              ? account.life().name() + " (" + Words.count(count, "thread") + ")"
              : account.life().label();
        };
    Map<String, Party> parties = new TreeMap<>();
    for (Schedule.Account account : schedule.accounts()) {
      Party party = parties.computeIfAbsent(label.apply(account), Party::new);
      party.runNs += account.runNs();
      party.waitNs += account.waitNs();
      account.behindBystanders().forEach((who, ns) -> party.behind.merge(who, ns, Long::sum));
      schedule.forEachCulprit(
          account, (culprit, ns) -> party.behind.merge(label.apply(culprit), ns, Long::sum));
    }
    long durationNs = evidence.info().number(Runs.DURATION_NS, 0);
    boolean wholeHost = "system".equals(evidence.info().text(Runs.TARGET));
    parties.values().stream()
        .filter(party -> party.waitNs >= MENTION_NS && party.share() >= MENTION_SHARE)
        .sorted(Comparator.comparingLong(party -> -party.waitNs))
        .limit(MOST_FINDINGS)
        .forEach(party -> findings.accept(describe(party, durationNs, wholeHost)));
  }

  private Finding describe(Party party, long durationNs, boolean wholeHost) {
    party.behind.put(
        OUTSIDE, party.waitNs - party.behind.values().stream().mapToLong(Long::longValue).sum());
    Map.Entry<String, Long> culprit =
        Collections.max(party.behind.entrySet(), Map.Entry.comparingByValue());
    boolean outside = culprit.getKey().equals(OUTSIDE);
    String behind =
        outside
            ? "behind work " + OUTSIDE
            : culprit.getKey().equals(party.label)
                ? "behind each other"
                : "behind " + culprit.getKey();
    boolean grave =
        party.waitNs >= WARNING_NS
            && party.share() >= WARNING_SHARE
            && party.waitNs >= WARNING_SHARE_OF_RUN * durationNs;
    return finding(
            Severity.warningIf(grave),
            party.label,
            party.label
                + " waited "
                + Durations.format(party.waitNs)
                + " for a CPU, "
                + Words.percent(party.share())
                + " of the time it was runnable; "
                + Words.percent(culprit.getValue() / (double) party.waitNs)
                + " of that was "
                + behind
                + ".",
            outside
                ? wholeHost
                    ? "No recorded thread held that CPU. Look for a cgroup quota, or for work outside this container or VM."
                    : "Record with -a to see who ran instead, or give the program CPUs of its own."
                : "More threads wanted these CPUs than they could run. Use fewer threads, or widen their CPU affinity.")
        .blaming(culprit.getKey())
        .with("wait_ns", party.waitNs)
        .with("run_ns", party.runNs)
        .with("share", party.share())
        .with("culprit_ns", culprit.getValue())
        .costing(party.waitNs);
  }
}
