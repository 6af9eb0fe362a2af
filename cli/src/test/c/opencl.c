/* OpenCL programs, each with a known truth. Usage: opencl MODE [AMOUNT] */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MODE(name) (!strcmp(mode, name))
#define OK(call) ((call) == CL_SUCCESS ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))

static const char *source =
    "kernel void small() {}"
"kernel void spin(global volatile long *data, long rounds) { for (long i = 0; rounds < 0 || i < rounds; i++) data[0] += i; }";

static cl_context context;
static cl_device_id device;
static cl_kernel kernel;
static long amount;
static sem_t worked;

static void launch(cl_command_queue queue, cl_long rounds, cl_event *after, cl_event *event) {
  OK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){2}, (size_t[]){2}, after ? 1 : 0, after, event));
}

static void show_pages(const char *name) {
  long pages = 0;
  FILE *statm = fopen("/proc/self/statm", "r");
  if (fscanf(statm, "%*d %ld", &pages) != 1) abort();
  fclose(statm);
  printf("%s %ld\n", name, pages);
}

static void *churn_queues(void *leak) {
  for (long i = 0; i < amount / 8; i++) {
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    if (!leak) OK(clReleaseCommandQueue(queue));
  }
  sem_post(&worked);
  for (;;) pause();
  return NULL;
}

static void describe(cl_command_queue queue) {
  cl_command_queue_properties flags;
  cl_queue_properties list[8] = {0};
  cl_uint queue_references, event_references;
  cl_ulong time;
  size_t size;
  cl_event event;
  OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
  OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
  launch(queue, 1, NULL, NULL);
  launch(queue, 1, NULL, &event);
  OK(clFinish(queue));
  usleep(200000);
  OK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof queue_references, &queue_references, NULL));
  OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof event_references, &event_references, NULL));
  OK(clReleaseCommandQueue(queue));
  printf("flags %lu, list %zu %lx %lx, references %u %u, profiling %d\n", flags, size, list[0], list[1], queue_references, event_references,
         clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

static void on_term(int number) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  dprintf(1, "signalled %ld\n", now.tv_sec * 1000000000 + now.tv_nsec);
  if (!amount) _exit(number);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  amount = argc > 2 ? atol(argv[2]) : 0;
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  kernel = clCreateKernel(program, "spin", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  cl_command_queue queue = clCreateCommandQueue(context, device, MODE("timed") ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);

  if (MODE("timed")) {
    char host[4096];
    OK(clEnqueueFillBuffer(queue, buffer, "\0", 1, 0, 4096, 0, NULL, NULL));
    for (int i = 0; i < 30; i++) {
      cl_event event;
      cl_ulong start, end;
      launch(queue, 1000000, NULL, &event);
      OK(i % 2 ? clFinish(queue) : clWaitForEvents(1, &event));
      OK(clWaitForEvents(1, &event));
      OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL));
      OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL));
      OK(clReleaseEvent(event));
      printf("%lu\n", end - start);
    }
    if (clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 1 << 30, host, 0, NULL, NULL) == CL_SUCCESS) return 1;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1024, host, 0, NULL, NULL));
    OK(clEnqueueUnmapMemObject(queue, buffer, clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 512, 0, NULL, NULL, NULL), 0, NULL, NULL));
  } else if (MODE("describe")) {
    describe(clCreateCommandQueue(context, device, 0, NULL));
    describe(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    describe(clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0}, NULL));
    describe(clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, NULL));
  } else if (MODE("queues") || MODE("leak")) {
    pthread_t thread;
    for (int half = 0; half < 2; half++) {
      for (int i = 0; i < 4; i++) pthread_create(&thread, NULL, churn_queues, MODE("leak") ? &thread : NULL);
      for (int i = 0; i < 4; i++) sem_wait(&worked);
      show_pages(half ? "late" : "early");
    }
  } else if (MODE("finish")) {
    for (int i = 0; i < 3; i++) {
      launch(queue, 30000000, NULL, NULL);
      OK(clFinish(queue));
      OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, &amount, 0, NULL, NULL));
    }
  } else if (MODE("endless")) {
    signal(SIGTERM, on_term);
    launch(queue, 1, NULL, NULL);
    launch(queue, -1, NULL, NULL);
  } else if (MODE("behind")) {
    /* A driver may call the second kernel running while the first still has every worker. */
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel small = clCreateKernel(program, "small", NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clSetKernelArg(kernel, 1, sizeof(cl_long), &(cl_long){30000000}));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){16}, (size_t[]){1}, 1, &gate, NULL));
    OK(clEnqueueNDRangeKernel(other, small, 1, NULL, (size_t[]){16}, (size_t[]){1}, 1, &gate, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(other));
} else if (MODE("healthy")) {
    /* A long wait for an event, and then a long queue of short kernels. */
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(queue, 1, &gate, NULL);
    for (int i = 0; i < 10000; i++) launch(queue, 60000, NULL, NULL);
    OK(clFlush(queue));
    usleep(700000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
  } else {
    return 2;
  }
  OK(clFinish(queue));
  return 0;
}
