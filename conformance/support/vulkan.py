"""Semaphores that Vulkan exports, since neither UR nor a backend's own API can make one."""

import ctypes
import struct
from ctypes import byref, c_int, c_uint32, c_uint64, c_void_p

from fixtures import Handle, Ur, skip
from urcts import system

#: Values of VkStructureType.
_APPLICATION, _INSTANCE, _QUEUE, _DEVICE, _SEMAPHORE = 0, 1, 2, 3, 9
_PROPERTIES, _IDENTITY, _EXPORT, _GET_FD = 1000059001, 1000071004, 1000077000, 1000079001
_TIMELINE_FEATURE, _SEMAPHORE_TYPE, _SIGNAL = 1000207000, 1000207002, 1000207005
_VERSION_1_2, _OPAQUE_FD = 1 << 22 | 2 << 12, 1


class Vulkan:
    """The Vulkan device that has the UUID of a UR device. It lasts until teardown."""

    def __init__(self, ur: Ur, device: Handle) -> None:
        ur.recorder.opaque("the semaphore comes from Vulkan")
        uuid = bytes(ur.info(device, "UUID"))
        try:
            self._library = system.load_library(system.DRIVERS["vulkan"])
        except OSError:
            skip(f"needs Vulkan's loader, {system.DRIVERS['vulkan']}, to export a semaphore")
        self._ur = ur
        self._kept: list[object] = []
        physical = self._find(self._instance(), uuid)
        priority = self._keep(struct.pack("f", 1))
        queue = self._chain(_QUEUE, "IIIP", 0, 0, 1, priority.value)
        extensions = self._keep(struct.pack("P", self._keep(b"VK_KHR_external_semaphore_fd").value))
        members = 0, 1, queue.value, 0, 0, 1, extensions.value, 0
        described = self._chain(_DEVICE, "IIPIPIPP", *members, more=self._chain(_TIMELINE_FEATURE, "I", 1))
        self._device = c_void_p()
        if self._library.vkCreateDevice(physical, described, None, byref(self._device)):
            skip("the Vulkan driver exports no timeline semaphores")
        ur.defer(self._library.vkDestroyDevice, self._device, None)

    def _keep(self, data: bytes) -> c_void_p:
        """A pointer to the bytes, with room for the largest struct that Vulkan fills in."""
        kept = ctypes.create_string_buffer(data, 1024)
        self._kept.append(kept)
        return c_void_p(ctypes.addressof(kept))

    def _chain(self, kind: int, layout: str = "", *members: object, more: c_void_p | None = None) -> c_void_p:
        return self._keep(struct.pack(f"IP{layout}", kind, more.value if more else 0, *members))

    def _instance(self) -> c_void_p:
        application, instance = self._chain(_APPLICATION, "PIPII", 0, 0, 0, 0, _VERSION_1_2), c_void_p()
        described = self._chain(_INSTANCE, "IPIPIP", 0, application.value, 0, 0, 0, 0)
        if self._library.vkCreateInstance(described, None, byref(instance)):
            skip("needs a Vulkan driver to export a semaphore")
        self._ur.defer(self._library.vkDestroyInstance, instance, None)
        return instance

    def _find(self, instance: c_void_p, uuid: bytes) -> c_void_p:
        found, count = (c_void_p * 64)(), c_uint32(64)
        if self._library.vkEnumeratePhysicalDevices(instance, byref(count), found) >= 0:
            for physical in map(c_void_p, found[: count.value]):
                identity = self._chain(_IDENTITY)
                properties = self._chain(_PROPERTIES, more=identity)
                self._library.vkGetPhysicalDeviceProperties2(physical, properties)
                if ctypes.string_at((identity.value or 0) + struct.calcsize("IP"), len(uuid)) == uuid:
                    return physical
        skip("no Vulkan device has this device's UUID")

    def _call(self, name: str, *arguments: object) -> None:
        lookup = self._library.vkGetDeviceProcAddr
        lookup.restype = ctypes.CFUNCTYPE(c_int)
        function = ctypes.cast(lookup(self._device, name.encode()), c_void_p).value
        if not function:
            skip(f"the Vulkan driver lacks {name}")
        prototype = ctypes.CFUNCTYPE(c_int, *[c_void_p] * (1 + len(arguments)))
        if code := prototype(function)(self._device, *arguments):
            skip(f"the Vulkan driver answers {name} with {code}")

    def semaphore(self, timeline: bool) -> tuple[c_void_p, int]:
        """A new semaphore, and a file descriptor to import it by. A timeline starts at 0."""
        kind = self._chain(_SEMAPHORE_TYPE, "IQ", timeline, 0)
        described = self._chain(_SEMAPHORE, "I", 0, more=self._chain(_EXPORT, "I", _OPAQUE_FD, more=kind))
        semaphore, descriptor = c_void_p(), c_int()
        self._call("vkCreateSemaphore", described, None, byref(semaphore))
        self._ur.defer(self._library.vkDestroySemaphore, self._device, semaphore, None)
        wanted = self._chain(_GET_FD, "QI", semaphore.value, _OPAQUE_FD)
        self._call("vkGetSemaphoreFdKHR", wanted, byref(descriptor))
        return semaphore, descriptor.value

    def value(self, semaphore: c_void_p) -> int:
        value = c_uint64()
        self._call("vkGetSemaphoreCounterValue", semaphore, byref(value))
        return value.value

    def signal(self, semaphore: c_void_p, value: int) -> None:
        self._call("vkSignalSemaphore", self._chain(_SIGNAL, "QQ", semaphore.value, value))
