/* Prints the median cost in ns of enqueueing an empty OpenCL kernel. An event holds each burst
 * back, so that a driver which runs on the CPU does not compete. With an argument, the program
 * itself asks for profiling and an event, which is the least that any tracer needs. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <unistd.h>

#include "bursts.h"

enum { BURSTS = 101, BURST = 200 };

int main(int argc, char **argv __attribute__((unused))) {
  const char *source = "kernel void nothing() {}";
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, NULL, NULL, NULL)) return 1;
  cl_kernel kernel = clCreateKernel(program, "nothing", NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, argc > 1 ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
  long costs[BURSTS];
  for (int burst = 0; burst < BURSTS; burst++) {
    cl_event gate = clCreateUserEvent(context, NULL), event;
    clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL);
    long start_ns = now_ns();
    for (int i = 0; i < BURST; i++) {
      if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL, argc > 1 ? &event : NULL)) return 1;
      if (argc > 1) clReleaseEvent(event);
    }
    costs[burst] = now_ns() - start_ns;
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    clFinish(queue);
    usleep(2000);
  }
  print_median(costs, BURSTS, BURST);
}
