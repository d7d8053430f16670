/* Memory and semaphores that another API exported. HIP took CUDA's descriptors. */
#include "standin.h"

SAME_LAYOUT(hipExternalMemoryHandleDesc, CUDA_EXTERNAL_MEMORY_HANDLE_DESC);
SAME_LAYOUT(hipExternalMemoryBufferDesc, CUDA_EXTERNAL_MEMORY_BUFFER_DESC);
SAME_LAYOUT(hipExternalSemaphoreHandleDesc, CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC);
SAME_LAYOUT(hipExternalSemaphoreSignalParams, CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS);
SAME_LAYOUT(hipExternalSemaphoreWaitParams, CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS);

hipError_t hipImportExternalMemory(hipExternalMemory_t *memory,
                                   const hipExternalMemoryHandleDesc *description) {
  return FORWARD(cuImportExternalMemory((CUexternalMemory *)memory, (const void *)description));
}

hipError_t hipExternalMemoryGetMappedBuffer(void **pointer, hipExternalMemory_t memory,
                                            const hipExternalMemoryBufferDesc *part) {
  return FORWARD(cuExternalMemoryGetMappedBuffer((CUdeviceptr *)pointer, memory, (const void *)part));
}

hipError_t hipDestroyExternalMemory(hipExternalMemory_t memory) {
  return FORWARD(cuDestroyExternalMemory(memory));
}

hipError_t hipImportExternalSemaphore(hipExternalSemaphore_t *semaphore,
                                      const hipExternalSemaphoreHandleDesc *description) {
  return FORWARD(
      cuImportExternalSemaphore((CUexternalSemaphore *)semaphore, (const void *)description));
}

hipError_t hipSignalExternalSemaphoresAsync(const hipExternalSemaphore_t *semaphores,
                                            const hipExternalSemaphoreSignalParams *values,
                                            unsigned count, hipStream_t stream) {
  return FORWARD(cuSignalExternalSemaphoresAsync((const void *)semaphores, (const void *)values,
                                                 count, (CUstream)stream));
}

hipError_t hipWaitExternalSemaphoresAsync(const hipExternalSemaphore_t *semaphores,
                                          const hipExternalSemaphoreWaitParams *values,
                                          unsigned count, hipStream_t stream) {
  return FORWARD(cuWaitExternalSemaphoresAsync((const void *)semaphores, (const void *)values,
                                               count, (CUstream)stream));
}

hipError_t hipDestroyExternalSemaphore(hipExternalSemaphore_t semaphore) {
  return FORWARD(cuDestroyExternalSemaphore(semaphore));
}
