package dev.perfquet.recorder.linux;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AdviceTest {
  @Test
  void paranoidLevelsAndCapabilitiesAreToldApart() {
    assertThat(Advice.denied(Advice.Right.OWN_PROCESSES, 3, true, false))
        .contains("is 3", "CAP_PERFMON is not enough", "perf_event_paranoid=2");
    assertThat(Advice.denied(Advice.Right.KERNEL, 2, false, false))
        .contains("is 2", "perf_event_paranoid=1", "with CAP_PERFMON");
    assertThat(Advice.denied(Advice.Right.WHOLE_CPUS, 1, false, false))
        .contains("perf_event_paranoid=0");
    assertThat(Advice.denied(Advice.Right.KERNEL, 2, true, false))
        .contains("security module")
        .doesNotContain("paranoid");
  }
}
