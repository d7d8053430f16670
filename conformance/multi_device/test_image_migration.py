"""A kernel finds in an image what a kernel on another device wrote there."""

import numpy as np
import pytest

from conformance.support.images import Format, Image
from conformance.support.pair import MIGRATES, Pair
from fixtures import LAUNCH, OUT, checks, pattern, variation


@checks(LAUNCH, prose=MIGRATES)
@pytest.mark.parametrize("kind", ["IMAGE1D", "IMAGE2D", "IMAGE3D"])
def test_image_passes_from_kernel_to_kernel(ur, objects, kind):
    for label, writer, reader in Pair(objects).directions():
        with variation(label):
            source, between, target = (
                Image(side.memory, kind, (9, 4, 3), Format("RGBA", "UNSIGNED_INT32"))
                for side in (writer, writer, reader)
            )
            for seed, image in enumerate((source, between, target)):
                image.write(pattern(image.model.size, seed))

            last = []
            for side, to, from_ in ((writer, between, source), (reader, target, between)):
                kernel = side.kernel(f"image_types.add_{kind}")
                arguments = [to.handle, from_.handle, np.uint32(1)]
                last = [
                    ur.launch(side.queue, kernel, to.extent, arguments, phEventWaitList=last, phEvent=OUT)
                ]
                ur.urQueueFlush(side.queue)
            ur.urEventWait(phEventWaitList=last)

            target.model[...] = (source.model.view(np.uint32) + np.uint32(2)).view(np.uint8)
            target.expect("the image lacks what a device wrote")
