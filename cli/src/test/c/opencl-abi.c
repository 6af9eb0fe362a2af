/* Compiles only if the layer's numbers are those of the Khronos headers. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include "../../../../collector/probe/src/main/c/opencl/layer.h"

#define FUNCTION(name, slot) _Static_assert(offsetof(struct _cl_icd_dispatch, cl##name) == slot * sizeof(void *), #name);
#define ENQUEUE(name, slot, ...) FUNCTION(Enqueue##name, slot)
#define CONSTANT(name, value) _Static_assert(CL_##name == value, #name);
PQ_CL_FUNCTIONS(FUNCTION)
PQ_CL_ENQUEUES(ENQUEUE)
PQ_CL_CONSTANTS(CONSTANT)

int main(void) { return sizeof(struct _cl_icd_dispatch) < SLOTS * sizeof(void *); }
