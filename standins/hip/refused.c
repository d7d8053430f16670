/* What the adapter imports and the stand-in leaves out: images and external objects.
 *
 * The arguments are never read, so HIP's header and its signatures are not needed.
 */
#include "refuse.h"

#define REFUSED(name)                                                                              \
  int name(void) { return refuse(#name); }

REFUSED(hipArray3DCreate)
REFUSED(hipArray3DGetDescriptor)
REFUSED(hipArrayDestroy)
REFUSED(hipArrayGetDescriptor)
REFUSED(hipCreateSurfaceObject)
REFUSED(hipDestroyExternalMemory)
REFUSED(hipDestroyExternalSemaphore)
REFUSED(hipDestroySurfaceObject)
REFUSED(hipDrvMemcpy3D)
REFUSED(hipExternalMemoryGetMappedBuffer)
REFUSED(hipFreeArray)
REFUSED(hipImportExternalMemory)
REFUSED(hipImportExternalSemaphore)
REFUSED(hipMemAllocPitch)
REFUSED(hipMemcpyAtoH)
REFUSED(hipMemcpyAtoHAsync)
REFUSED(hipMemcpyHtoA)
REFUSED(hipMemcpyHtoAAsync)
REFUSED(hipMemcpyParam2DAsync)
REFUSED(hipMipmappedArrayCreate)
REFUSED(hipMipmappedArrayDestroy)
REFUSED(hipMipmappedArrayGetLevel)
REFUSED(hipSignalExternalSemaphoresAsync)
REFUSED(hipTexObjectCreate)
REFUSED(hipTexObjectDestroy)
REFUSED(hipWaitExternalSemaphoresAsync)
