/* A faulty OpenCL layer, whose clFinish only flushes. Built with HONEST, it passes clFinish on. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

static struct _cl_icd_dispatch table;

cl_int clGetLayerInfo(cl_layer_info what, size_t size, void *value, size_t *size_out) {
  if (what != CL_LAYER_API_VERSION || (value && size < sizeof(cl_uint))) return CL_INVALID_VALUE;
  if (value) *(cl_uint *)value = CL_LAYER_API_VERSION_100;
  if (size_out) *size_out = sizeof(cl_uint);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const struct _cl_icd_dispatch *next, cl_uint *count_out, const struct _cl_icd_dispatch **table_out) {
#ifdef HONEST
  table.clFinish = next->clFinish;
#else
  table.clFinish = next->clFlush;
#endif
  *count_out = count;
  *table_out = &table;
  return CL_SUCCESS;
}
