/* Graphs, which the adapter's command buffers are made of. */
#include "standin.h"

/* Every function that adds a node starts with these four parameters. */
#define NEW_NODE hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after, size_t count
#define NEW_CUDA_NODE (CUgraphNode *)node, (CUgraph)graph, (const CUgraphNode *)after, count

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags) {
  return FORWARD(cuGraphCreate((CUgraph *)graph, flags));
}

hipError_t hipGraphDestroy(hipGraph_t graph) { return FORWARD(cuGraphDestroy((CUgraph)graph)); }

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph,
                                        unsigned long long flags) {
  return FORWARD(cuGraphInstantiateWithFlags((CUgraphExec *)executable, (CUgraph)graph, flags));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return FORWARD(cuGraphExecDestroy((CUgraphExec)executable));
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return FORWARD(cuGraphLaunch((CUgraphExec)executable, (CUstream)stream));
}

hipError_t hipGraphAddEmptyNode(NEW_NODE) { return FORWARD(cuGraphAddEmptyNode(NEW_CUDA_NODE)); }

hipError_t hipGraphAddChildGraphNode(NEW_NODE, hipGraph_t child) {
  return FORWARD(cuGraphAddChildGraphNode(NEW_CUDA_NODE, (CUgraph)child));
}

static CUcontext current_context(void) {
  CUcontext context = NULL;
  cuCtxGetCurrent(&context);
  return context;
}

hipError_t hipGraphAddMemcpyNode(NEW_NODE, const hipMemcpy3DParms *wanted) {
  CUDA_MEMCPY3D copy;
  TRY(describe_copy(wanted, &copy));
  return FORWARD(cuGraphAddMemcpyNode(NEW_CUDA_NODE, &copy, current_context()));
}

hipError_t hipGraphAddMemcpyNode1D(NEW_NODE, void *dst, const void *src, size_t size,
                                   hipMemcpyKind kind) {
  hipMemcpy3DParms row = {
      .srcPtr = {.ptr = (void *)src, .pitch = size, .ysize = 1},
      .dstPtr = {.ptr = dst, .pitch = size, .ysize = 1},
      .extent = {size, 1, 1},
  };
  return hipGraphAddMemcpyNode(node, graph, after, count, &row);
}

hipError_t hipGraphAddMemsetNode(NEW_NODE, const hipMemsetParams *wanted) {
  if (wanted->elementSize && (CUdeviceptr)wanted->dst % wanted->elementSize)
    return refuse("fills at a misaligned address");
  CUDA_MEMSET_NODE_PARAMS fill = {
      .dst = (CUdeviceptr)wanted->dst,
      .pitch = wanted->pitch,
      .value = wanted->value,
      .elementSize = wanted->elementSize,
      .width = wanted->width,
      .height = wanted->height,
  };
  return FORWARD(cuGraphAddMemsetNode(NEW_CUDA_NODE, &fill, current_context()));
}

static hipError_t describe_launch(const hipKernelNodeParams *from,
                                  CUDA_KERNEL_NODE_PARAMS *launch) {
  if (from->extra)
    return refuse("kernel arguments in a packed buffer");
  *launch = (CUDA_KERNEL_NODE_PARAMS){
      .func = from->func,
      .gridDimX = from->gridDim.x,
      .gridDimY = from->gridDim.y,
      .gridDimZ = from->gridDim.z,
      .blockDimX = from->blockDim.x,
      .blockDimY = from->blockDim.y,
      .blockDimZ = from->blockDim.z,
      .sharedMemBytes = from->sharedMemBytes,
      .kernelParams = from->kernelParams,
  };
  return hipSuccess;
}

hipError_t hipGraphAddKernelNode(NEW_NODE, const hipKernelNodeParams *wanted) {
  CUDA_KERNEL_NODE_PARAMS launch;
  TRY(describe_launch(wanted, &launch));
  return FORWARD(cuGraphAddKernelNode(NEW_CUDA_NODE, &launch));
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams *wanted) {
  CUDA_KERNEL_NODE_PARAMS launch;
  TRY(describe_launch(wanted, &launch));
  return FORWARD(
      cuGraphExecKernelNodeSetParams((CUgraphExec)executable, (CUgraphNode)node, &launch));
}
