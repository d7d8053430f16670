"""Makes one object of any kind on demand, so that a table of cases pays only for what each case uses."""

from fixtures import OUT, current_spec, launch_arguments, needs, supports, unsupported
from urcts.runtime.names import require_known

RGBA8 = {"channelOrder": "RGBA", "channelType": "UNSIGNED_INT8"}
SMALL_IMAGE = {"type": "IMAGE2D", "width": 12, "height": 5}


def declared(function, **arguments):
    """The arguments that this release's function has."""
    parameters = [parameter.name for parameter in current_spec().functions[function].parameters]
    for key in arguments.keys() - parameters:
        if not any(other.parameter(key) for other in current_spec().functions.values()):
            require_known(key, parameters, function)
    return {key: value for key, value in arguments.items() if key in parameters}


def partition(kind, member, *values):
    """The `pProperties` of urDevicePartition."""
    properties = [{"type": kind, "value": {member: value}} for value in values]
    return {"pProperties": properties, "PropCount": len(properties)}


class Scene:
    """Any fixture is an attribute: `scene.context`."""

    def __init__(self, request):
        self._request = request

    def __getattr__(self, name):
        return self._request.getfixturevalue(name)

    def devices(self):
        return self.ur.fetch("urDeviceGet", hPlatform=self.platform, DeviceType="ALL")

    def needs_partition(self, kind, device=None):
        """A device with one compute unit may list a kind of partition, and has nothing to divide."""
        device = device or self.device
        if kind not in self.ur.info(device, "SUPPORTED_PARTITIONS"):
            unsupported("SUPPORTED_PARTITIONS", f"the device cannot be partitioned {kind}")
        if self.ur.info(device, "PARTITION_MAX_SUB_DEVICES") < 2:
            unsupported("PARTITION_MAX_SUB_DEVICES", "the device has room for fewer than two sub-devices")

    def halves(self):
        """The properties that give two sub-devices, or three where three compute units are all there is."""
        self.needs_partition("EQUALLY")
        return partition("EQUALLY", "equally", self.ur.info(self.device, "MAX_COMPUTE_UNITS") // 2)

    def sub_devices(self):
        return self.ur.fetch("urDevicePartition", hDevice=self.device, pProperties=self.halves())

    def buffer(self, size=64, flags="READ_WRITE"):
        return self.ur.urMemBufferCreate(self.context, flags, size)

    def image(self, form=RGBA8, shape=SMALL_IMAGE):
        needs("IMAGE_SUPPORT")
        return self.ur.urMemImageCreate(self.context, "READ_WRITE", form, {"height": 1, "depth": 1, **shape})

    def sampler(self, normalized=True, addressing="REPEAT", filtering="LINEAR"):
        needs("IMAGE_SUPPORT")
        wanted = {"normalizedCoords": normalized, "addressingMode": addressing, "filterMode": filtering}
        return self.ur.urSamplerCreate(self.context, wanted)

    def event(self, queue=None):
        """The completed event of a buffer write."""
        queue = queue or self.queue
        event = self.ur.urEnqueueMemBufferWrite(queue, self.buffer(), False, 0, 64, bytes(64), phEvent=OUT)
        self.ur.urQueueFinish(queue)
        return event

    def pool(self):
        needs("USM_POOL_SUPPORT")
        return self.ur.urUSMPoolCreate(self.context, {"flags": 0})

    def granule(self):
        needs("VIRTUAL_MEMORY_SUPPORT")
        function = "urVirtualMemGranularityGetInfo"
        return self.ur.query(
            function, "MINIMUM", self.context, self.device, **declared(function, allocationSize=1)
        )

    def physical_memory(self, granules=1):
        return self.ur.urPhysicalMemCreate(self.context, self.device, granules * self.granule())

    def command_buffer(self, **description):
        needs("COMMAND_BUFFER_SUPPORT_EXP")
        return self.ur.urCommandBufferCreateExp(
            self.context, self.device, {"isUpdatable": False, **description}
        )

    def command(self):
        """A kernel launch in a command buffer of its own."""
        commands = self.command_buffer(isUpdatable=supports("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP"))
        return self.ur.urCommandBufferAppendKernelLaunchWithArgsExp(
            hCommandBuffer=commands,
            hKernel=self.kernels("basic.nothing"),
            **launch_arguments(1, [bytes(4)], offset=0),
            phCommand=OUT,
        )
