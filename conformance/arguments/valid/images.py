"""Valid calls: images, samplers and bindless images."""

from conformance.arguments.objects import (
    IMAGE_DESC,
    IMAGE_HEIGHT,
    IMAGE_WIDTH,
    PIXEL_SIZE,
    image,
    second_image,
)
from conformance.arguments.recipes import Undo, Valid, result_of

WHOLE = {"width": IMAGE_WIDTH, "height": IMAGE_HEIGHT, "depth": 1}

image_memory = result_of("urBindlessImagesImageAllocateExp")
mipmap = result_of(
    "urBindlessImagesImageAllocateExp",
    pImageDesc={**IMAGE_DESC, "numMipLevel": 2},
    undo=Undo("urBindlessImagesMipmapFreeExp", hMem="phImageMem"),
)

CALLS = {
    "urMemImageGetInfo": Valid(hMemory=image),
    "urMemImageCreateWithNativeHandle": Valid(hNativeMem=result_of("urMemGetNativeHandle", hMem=image)),
    "urEnqueueMemImage*": Valid(hImage=image, hImageSrc=image, hImageDst=second_image, region=WHOLE),
    "urSamplerCreateWithNativeHandle": Valid(hNativeSampler=result_of("urSamplerGetNativeHandle")),
    "urBindlessImages*": Valid(hImageMem=image_memory),
    "urBindlessImagesImageAllocateExp": Valid(
        undo=Undo("urBindlessImagesImageFreeExp", hImageMem="phImageMem")
    ),
    "urBindlessImagesUnsampledImageCreateExp": Valid(
        undo=Undo("urBindlessImagesUnsampledImageHandleDestroyExp", hImage="phImage")
    ),
    "urBindlessImagesUnsampledImageHandleDestroyExp": Valid(
        hImage=result_of("urBindlessImagesUnsampledImageCreateExp")
    ),
    "urBindlessImagesSampledImageCreateExp": Valid(
        undo=Undo("urBindlessImagesSampledImageHandleDestroyExp", hImage="phImage")
    ),
    "urBindlessImagesSampledImageHandleDestroyExp": Valid(
        hImage=result_of("urBindlessImagesSampledImageCreateExp")
    ),
    "urBindlessImagesImageCopyExp": Valid(
        pDst=image_memory,
        pSrcImageDesc={**IMAGE_DESC, "rowPitch": IMAGE_WIDTH * PIXEL_SIZE},
        pCopyRegion={"copyExtent": WHOLE},
        imageCopyFlags="HOST_TO_DEVICE",
        imageCopyInputTypes="MEM_TO_IMAGE",
    ),
    "urBindlessImagesImageGetInfoExp": Valid(propName="WIDTH"),
    "urBindlessImagesGetImage*SupportExp": Valid(imageMemHandleType="OPAQUE_HANDLE"),
    "urBindlessImagesMipmap*": Valid(hImageMem=mipmap, hMem=mipmap, mipmapLevel=1),
}
