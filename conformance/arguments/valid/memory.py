"""Valid calls: buffers, USM, pools, virtual memory, and memory that other processes can share."""

import os

import numpy as np

from conformance.arguments.objects import (
    MEMORY_SIZE,
    context,
    device,
    host,
    output,
    second_usm,
    shared_usm,
    usm,
)
from conformance.arguments.recipes import Made, Undo, Valid, lacking, result_of
from fixtures import OUT, UrError, backends, needs, struct
from fixtures.state import running

page = Made(result_of("urVirtualMemGranularityGetInfo", "pPropValue").make, placeholder=MEMORY_SIZE)
reservation = result_of("urVirtualMemReserve")
mapped = result_of("urVirtualMemMap")
async_pool = result_of("urUSMPoolCreateExp")
exportable = result_of("urMemoryExportAllocExportableMemoryExp")
foreign = lacking("a handle from another process")
external_memory = result_of("urBindlessImagesImportExternalMemoryExp")
#: Whole pages of any device, and more than the image of a valid call.
EXTERNAL_SIZE = 4 << 20


def own_handle(kind):
    """The arguments that open a handle of this process. An adapter may open only those of others."""

    def make(caller):
        ur, here = caller.ur, caller.get(context)
        handle = tuple(caller.perform(f"urIPCGet{kind}HandleExp").values())
        where = [here] if kind == "Event" else [here, caller.get(device)]
        try:
            opened = ur.call(f"urIPCOpen{kind}HandleExp", *where, *handle)
        except UrError:
            return caller.get(foreign)
        if kind == "Event":
            ur.urEventRelease(opened)
        else:
            ur.call(f"urIPCClose{kind}HandleExp", here, opened)
        return handle

    handle = Made(make)
    return {
        f"pIPC{kind}HandleData": Made(lambda caller: caller.get(handle)[0]),
        f"ipc{kind}HandleDataSize": Made(lambda caller: caller.get(handle)[1], placeholder=64),
    }


def native_descriptor(caller):
    needs("EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP")
    backend = backends.for_device(running().target.device)
    _, descriptor = backend.exported_memory(caller.ur, caller.get(context), EXTERNAL_SIZE)
    return struct("ur_exp_file_descriptor_t", fd=descriptor)


BUFFERS = {
    "urMemBufferCreate": Valid(size=MEMORY_SIZE),
    "urMemBufferPartition": Valid(pRegion={"origin": 0, "size": 64}),
    "urMemBufferCreateWithNativeHandle": Valid(hNativeMem=result_of("urMemGetNativeHandle")),
    "urEnqueueMemBufferMap": Valid(
        blockingMap=True,
        mapFlags="READ|WRITE",
        undo=Undo("urEnqueueMemUnmap", hMem="hBuffer", pMappedPtr="ppRetMap"),
    ),
    "urEnqueueMemUnmap": Valid(pMappedPtr=result_of("urEnqueueMemBufferMap")),
}

USM = {
    "urUSM*Alloc": Valid(size=MEMORY_SIZE),
    "urUSMPitchedAllocExp": Valid(widthInBytes=64, elementSizeBytes=4),
    "ur*USM*Memcpy*": Valid(pDst=usm, pSrc=second_usm),
    "ur*USMPrefetch*": Valid(pMem=shared_usm, pMemory=shared_usm, flags="HOST_TO_DEVICE"),
    "ur*USMAdvise*": Valid(pMem=shared_usm, pMemory=shared_usm, advice="DEFAULT"),
    "urEnqueueUSM*AllocExp": Valid(undo=Undo("urEnqueueUSMFreeExp", pMem="ppMem")),
    "urEnqueueUSMFreeExp": Valid(pMem=result_of("urEnqueueUSMDeviceAllocExp")),
    "urUSMImportExp": Valid(pMem=host, size=MEMORY_SIZE, undo=Undo("urUSMReleaseExp")),
    "urUSMReleaseExp": Valid(pMem=host, after=[result_of("urUSMImportExp")]),
    "urUSMHostAllocRegisterExp": Valid(
        pHostMem=host, size=MEMORY_SIZE, undo=Undo("urUSMHostAllocUnregisterExp")
    ),
    "urUSMHostAllocUnregisterExp": Valid(pHostMem=host, after=[result_of("urUSMHostAllocRegisterExp")]),
}

POOLS = {
    "urUSMPool*Exp": Valid(hPool=async_pool, propName="RELEASE_THRESHOLD_EXP"),
    "urUSMPoolCreateExp": Valid(pPoolDesc={"flags": "USE_NATIVE_MEMORY_POOL_EXP"}),
    "urUSMPoolSetInfoExp": Valid(pPropValue=np.uintp(MEMORY_SIZE), propSize=np.uintp().nbytes),
    "urUSMPoolSetThresholdExp": Valid(newThreshold=MEMORY_SIZE),
    "urUSMPoolTrimToExp": Valid(minBytesToKeep=0),
    # The choice outlives the case, so it is the pool that the device has anyway.
    "urUSMPoolSetDevicePoolExp": Valid(hPool=result_of("urUSMPoolGetDefaultDevicePoolExp")),
}

VIRTUAL = {
    "urVirtualMem*": Valid(pStart=reservation, size=page, flags="READ_WRITE"),
    "urVirtualMemGranularityGetInfo": Valid(allocationSize=1),
    "urVirtualMemReserve": Valid(pStart=None),
    "urVirtualMemMap": Valid(undo=Undo("urVirtualMemUnmap")),
    "urVirtualMemUnmap": Valid(after=[mapped]),
    "urVirtualMemSetAccess": Valid(after=[mapped]),
    "urVirtualMemGetInfo": Valid(after=[mapped]),
    "urPhysicalMemCreate": Valid(size=page),
}

BETWEEN_PROCESSES = {
    # The header tags both outputs optional, and also has a condition against each being null.
    "urIPCGetMemHandleExp": Valid(
        ppIPCMemHandleData=OUT,
        pIPCMemHandleDataSizeRet=OUT,
        undo=Undo("urIPCPutMemHandleExp", pIPCMemHandleData="ppIPCMemHandleData"),
    ),
    "urIPCPutMemHandleExp": Valid(pIPCMemHandleData=result_of("urIPCGetMemHandleExp")),
    "urIPCOpenMemHandleExp": Valid(**own_handle("Mem"), undo=Undo("urIPCCloseMemHandleExp", pMem="ppMem")),
    "urIPCCloseMemHandleExp": Valid(pMem=result_of("urIPCOpenMemHandleExp")),
    "urIPCGetPhysMemHandleExp": Valid(
        hPhysMem=result_of("urPhysicalMemCreate", pProperties={"flags": "ENABLE_IPC"}),
        undo=Undo("urIPCPutPhysMemHandleExp", pIPCPhysMemHandleData="ppIPCPhysMemHandleData"),
    ),
    "urIPCPutPhysMemHandleExp": Valid(pIPCPhysMemHandleData=result_of("urIPCGetPhysMemHandleExp")),
    "urIPCOpenPhysMemHandleExp": Valid(**own_handle("PhysMem")),
    "urIPCClosePhysMemHandleExp": Valid(hPhysMem=result_of("urIPCOpenPhysMemHandleExp")),
    "urIPCGetEventHandleExp": Valid(
        hEvent=result_of("urEventCreateExp", pEventDesc={"flags": "IPC_EXP"}),
        undo=Undo("urIPCPutEventHandleExp", hContext=context, pIPCEventHandleData="ppIPCEventHandleData"),
    ),
    "urIPCPutEventHandleExp": Valid(pIPCEventHandleData=result_of("urIPCGetEventHandleExp")),
    "urIPCOpenEventHandleExp": Valid(**own_handle("Event")),
    "urMemoryExport*": Valid(pMem=exportable, handleTypeToExport="OPAQUE_FD"),
    "urMemoryExportAllocExportableMemoryExp": Valid(
        alignment=0, size=MEMORY_SIZE, undo=Undo("urMemoryExportFreeExportableMemoryExp", pMem="ppMem")
    ),
    "urMemoryExportExportMemoryHandleExp": Valid(
        pMemHandleRet=output("int"), undo=lambda ur, done: os.close(done["pMemHandleRet"])
    ),
}

EXTERNAL = {
    "urBindlessImages*External*": Valid(hExternalMem=external_memory),
    "urBindlessImagesImportExternalMemoryExp": Valid(
        size=EXTERNAL_SIZE,
        memHandleType="OPAQUE_FD",
        pExternalMemDesc={"pNext": Made(native_descriptor)},
        undo=Undo("urBindlessImagesReleaseExternalMemoryExp", hExternalMem="phExternalMem"),
    ),
    "urBindlessImagesMapExternalLinearMemoryExp": Valid(
        offset=0, size=EXTERNAL_SIZE, undo=Undo("urBindlessImagesFreeMappedLinearMemoryExp", pMem="ppRetMem")
    ),
    "urBindlessImagesMapExternalArrayExp": Valid(
        undo=Undo("urBindlessImagesImageFreeExp", hImageMem="phImageMem")
    ),
    "urBindlessImagesFreeMappedLinearMemoryExp": Valid(
        pMem=result_of("urBindlessImagesMapExternalLinearMemoryExp")
    ),
}

TENSOR_MAPS = {
    "urTensorMapEncode*": Valid(
        TensorMapType="UINT32",
        TensorRank=3,
        GlobalAddress=usm,
        GlobalDim=[8, 4, 2],
        GlobalStrides=[32, 128],
        BoxDim=[4, 2, 1],
        ElementStrides=[1, 1, 1],
        PixelBoxLowerCorner=[0],
        PixelBoxUpperCorner=[0],
        ChannelsPerPixel=8,
        PixelsPerColumn=2,
        **dict.fromkeys(["Interleave", "Swizzle", "L2Promotion", "OobFill"], "NONE"),
    ),
}

CALLS = BUFFERS | USM | POOLS | VIRTUAL | BETWEEN_PROCESSES | EXTERNAL | TENSOR_MAPS
