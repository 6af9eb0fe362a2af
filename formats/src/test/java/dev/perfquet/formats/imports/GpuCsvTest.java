package dev.perfquet.formats.imports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.perfquet.formats.imports.gpu.Rocprof;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.GpuCounters;
import dev.perfquet.formats.table.GpuDevices;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.GpuWaits;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GpuCsvTest {
  static final String GPU_TRACE =
      """
      Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),Device,Strm,Name
      1330763819,11424,124,,,,,,,0.400,NVIDIA H100 (1),7,[CUDA memcpy Host-to-Device]
      1330800000,2783,0,None,,,,,,0.000,NVIDIA H100 (1),0,[CUDA memcpy Unified Host-to-Device]
      1351889896,9504,127,4630,1,1,256,1,1,,NVIDIA H100 (1),7,"step(int, float)"
      """;
  static final String API_TRACE =
      """
      Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name
      1331832112,2000,cudaLaunchKernel,0,127,2301,2302,20,worker
      1351890000,9600,cudaDeviceSynchronize,0,128,2301,2302,20,worker
      """;
  static final String KERNEL_TRACE =
      """
      "Kind","Agent_Id","Queue_Id","Thread_Id","Dispatch_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp","Workgroup_Size_X","Grid_Size_X"
      "KERNEL_DISPATCH","Agent 1",3,71,1,"_Z4stepi.kd",9,810970000001001,810970000002001,64,1000
      "KERNEL_DISPATCH","Agent 1",3,71,2,"lost",10,0,0,64,64
      """;

  @TempDir Path folder;
  Imports imports;

  @BeforeEach
  void makeStore() {
    imports = new Imports(folder);
  }

  private static List<String> ops(Imports.Run run) {
    return run.show(
        GpuOps.TABLE,
        GpuOps.KIND,
        GpuOps.DEVICE,
        GpuOps.STREAM,
        GpuOps.PID,
        GpuOps.TID,
        GpuOps.LAUNCH_NS,
        GpuOps.START_NS,
        GpuOps.END_NS,
        GpuOps.GRID_X,
        GpuOps.BYTES);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"3DCONV-cc-nor", "3DCONV-nor-nor", "particlefilter-nor-uvm", "pathfinder-nor-nor"})
  void kernelTotalsEqualNsysOwnSummary(String name) throws IOException {
    Imports.Run run =
        imports.one(Imports.corpus("public/nsys/hcc-" + name + "_cuda_gpu_trace.csv"));
    Map<String, String> expected =
        Files.readAllLines(Imports.corpus("public/nsys/hcc-" + name + "_cuda_gpu_kern_sum.csv"))
            .stream()
            .skip(1)
            .map(line -> line.split(",", 9))
            .collect(
                Collectors.toMap(row -> row[8].replace("\"", ""), row -> row[1] + " in " + row[2]));
    Map<String, String> found =
        run.kernels().stream()
            .collect(
                Collectors.groupingBy(
                    op -> op.text(GpuOps.NAME),
                    Collectors.collectingAndThen(
                        Collectors.summarizingLong(
                            op -> op.number(GpuOps.END_NS) - op.number(GpuOps.START_NS)),
                        sum -> sum.getSum() + " in " + sum.getCount())));
    assertThat(found).isEqualTo(expected);
  }

  @Test
  void aKernelExecTraceStandsAlone() {
    Imports.Run run =
        imports.one(Imports.corpus("public/nsys/hcc-nor-launch-3foo_cuda_kern_exec_trace.csv"));
    assertThat(run.kernels()).hasSize(500).allMatch(op -> op.has(GpuOps.LAUNCH_NS));
    assertThat(run.kernelNs()).isEqualTo(51_199_860_561L);
    assertThat(ops(run).getFirst())
        .isEqualTo("kernel 0 null 2344 2344 211990396 379598142 481997308 32 null");
  }

  @Test
  void reportsOfOneSessionAreJoined() {
    Imports.Run run =
        imports.one(
            imports.write("job_cuda_api_trace.csv", API_TRACE),
            imports.write("job_cuda_gpu_trace.csv", GPU_TRACE));
    assertThat(ops(run))
        .containsExactly(
            "copy 1 7 2301 null null 1330763819 1330775243 null 400000",
            "copy 1 null 2301 null null 1330800000 1330802783 null null",
            "kernel 1 7 2301 2302 1331832112 1351889896 1351899400 4630 null");
    assertThat(run.show(GpuWaits.TABLE, GpuWaits.CALL, GpuWaits.DEVICE))
        .containsExactly("cudaDeviceSynchronize 1");
    assertThat(run.info().text(Runs.NAME)).isEqualTo("job");
  }

  @Test
  void anIdThatTwoProcessesUsedJoinsOnlyThroughTheKernelExecTrace() {
    Path gpu = imports.write("job_cuda_gpu_trace.csv", GPU_TRACE);
    Path api =
        imports.write(
            "job_cuda_api_trace.csv",
            API_TRACE + "1331000000,2000,cudaLaunchKernel,0,127,99,99,20,other\n");
    assertThat(ops(imports.one(gpu, api)).getLast()).startsWith("kernel 1 7 null null null");
    Path kernels =
        imports.write(
            "job_cuda_kern_exec_trace.csv",
            "API Start (us),Kernel Start (us),Kernel Dur (us),PID,TID,API Function,Kernel Name\n1331832.112,1351889.896,9.504,2301,2302,cudaLaunchKernel,step\n");
    assertThat(ops(imports.one(gpu, api, kernels)))
        .hasSize(3)
        .last()
        .asString()
        .startsWith("kernel 1 7 2301 2302 1331832112");
  }

  @Test
  void sessionsWithClocksOfTheirOwnAreNotMerged() {
    assertThat(
            imports.refusal(
                imports.write("a_cuda_gpu_trace.csv", GPU_TRACE),
                imports.write("b_cuda_gpu_trace.csv", GPU_TRACE)))
        .contains("from its own start");
  }

  @Test
  void filesFromSpreadsheetsAndWindowsGiveTheSameRows() {
    List<String> clean = ops(imports.one(imports.write("clean.csv", GPU_TRACE)));
    String european = GPU_TRACE.replace(',', ';').replace("0.", "0,");
    for (String variant :
        List.of(
            "\uFEFF" + GPU_TRACE.replace("\n", "\r\n"),
            european,
            european.replace("1351889896;9504;127;4630", "1.351.889.896;9.504;127;4.630"),
            GPU_TRACE.replace("9504", "\"9,504\""),
            GPU_TRACE.replace("Start (ns),Duration", "START (NS) , duration"),
            GPU_TRACE.replace("\n", "\n\n,,,\n"),
            GPU_TRACE.replace(',', '\t'),
            "Processing [r.sqlite] with [cuda_gpu_trace.py]...\n\n ** CUDA GPU Trace (\"cuda_gpu_trace):\n"
                + GPU_TRACE)) {
      assertThat(ops(imports.one(imports.write("variant.csv", variant))))
          .as(variant)
          .isEqualTo(clean);
    }
  }

  @Test
  void whatIsGoneIsNamedWithItsLine() {
    assertThat(imports.refusal(imports.write("g.csv", GPU_TRACE + ",,,,,,,,,MB,,,\n")))
        .contains("line 5: Name is blank");
    assertThat(
            imports.refusal(
                imports.write("k.csv", KERNEL_TRACE.replace("810970000001001", "8.1097E+14"))))
        .contains("k.csv, line 2: Start_Timestamp '8.1097E+14' was rounded");
    assertThat(
            imports.refusal(
                imports.write("g.csv", GPU_TRACE.substring(0, GPU_TRACE.indexOf(",4630")))))
        .contains("line 4", "cut short");
    assertThat(
            imports.refusal(
                imports.write("g.csv", GPU_TRACE.substring(0, GPU_TRACE.indexOf("float")))))
        .contains("line 4", "quote");
    assertThat(imports.refusal(imports.write("g.csv", GPU_TRACE.replace("9504", "soon"))))
        .contains("line 4: Duration (ns) 'soon' is not a number");
  }

  @ParameterizedTest
  @CsvSource({
    "hipcourse-trace,1,4513902",
    "viewer,144,1857381",
    "sdkdocs-2024,7,795453",
    "hipcourse-pmc,1,344960"
  })
  void aRocprofFolderIsOneRun(String name, int kernels, long kernelNs) {
    Imports.Run run = imports.one(Imports.corpus("public/rocprof/" + name));
    assertThat(run.kernels()).hasSize(kernels);
    assertThat(run.kernelNs()).isEqualTo(kernelNs);
  }

  @ParameterizedTest
  @CsvSource({
    "hipcourse-pmc,Wavefronts,8385,2",
    "sdkdocs-2024/counter_collection.csv,SQ_WAVES,114688,7",
    "sdkdocs-2025,SQ_WAVES,65536,4",
    "viewer/decode_stall_counter_collection.csv,L2CacheHit,1077.820629,340"
  })
  void rocprofCountersAddUp(String name, String counter, double sum, int rows) {
    Imports.Run run = imports.one(Imports.corpus("public/rocprof/" + name));
    assertThat(run.rows(GpuCounters.TABLE)).hasSize(rows);
    assertThat(
            run.rows(GpuCounters.TABLE).stream()
                .filter(row -> row.text(GpuCounters.COUNTER).equals(counter))
                .mapToDouble(row -> row.real(GpuCounters.VALUE))
                .sum())
        .isCloseTo(sum, within(1e-6));
    assertThat(run.info().map(Runs.SETTINGS)).containsKey(Runs.GPU_SERIALIZED);
  }

  @Test
  void rocprofCopiesAndOldFiles() {
    Imports.Run run =
        imports.one(Imports.corpus("public/rocprof/sdkdocs-2024/memory_copy_trace.csv"));
    assertThat(run.busyNs()).isEqualTo(1_145_680);
    assertThat(run.show(GpuOps.TABLE, GpuOps.KIND, GpuOps.DEVICE))
        .containsExactly("copy 1", "copy 1");
    assertThat(
            imports.refusal(
                Imports.corpus("public/rocprof/legacy-compute-MI300X_A1-SQ_LEVEL_WAVES.csv")))
        .contains("rocprof v1 or v2", "rocprofv3 --kernel-trace", "8.1097E+14");
  }

  private Path rocprofFolder() {
    imports.write(
        "out/70_agent_info.csv",
        "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name\n0,0,CPU,EPYC,EPYC\n1,1,GPU,gfx90a,MI210\n");
    imports.write(
        "out/70_hip_api_trace.csv",
        "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\nHIP_RUNTIME_API,hipLaunchKernel,70,71,9,810970000000001,810970000000501\n");
    return imports.write("out/70_kernel_trace.csv", KERNEL_TRACE).getParent();
  }

  @Test
  void rocprofFilesAreJoined() {
    Imports.Run run = imports.one(rocprofFolder());
    assertThat(ops(run))
        .containsExactlyInAnyOrder(
            "kernel 1 3 70 71 0 1000 2000 16 null", "kernel 1 3 70 71 null null null 1 null");
    assertThat(run.show(GpuOps.TABLE, GpuOps.NAME, GpuOps.STATUS))
        .containsExactlyInAnyOrder("step(int) complete", "lost untimed");
    assertThat(run.show(GpuDevices.TABLE, GpuDevices.NAME)).containsExactly("MI210 (gfx90a)");
    assertThat(run.info().map(Runs.SETTINGS)).doesNotContainKey(Runs.GPU_SERIALIZED);
  }

  @Test
  void reportsThatWerePastedTogetherGetANotice() {
    imports.one(imports.write("once.csv", GPU_TRACE));
    assertThat(imports.notices).isEmpty();
    imports.one(imports.write("twice.csv", GPU_TRACE.repeat(2)));
    assertThat(imports.notices).singleElement().asString().contains("again at line 5");
  }

  @Test
  void rocprofFilesJoinARunThatStartedEarlier() {
    try (RunWriter writer = Store.create(imports.store).newRun()) {
      assertThat(
              Rocprof.addTo(
                  writer, rocprofFolder(), 810_970_000_000_001L - 5_000, imports::notice, _ -> {}))
          .isEmpty();
      writer.finish(new Row(Runs.TABLE));
      assertThat(ops(new Imports.Run(imports.store, writer.runId())))
          .contains("kernel 1 3 70 71 5000 6000 7000 16 null");
    }
  }
}
