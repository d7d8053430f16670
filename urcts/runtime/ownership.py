"""Knows which references a case holds, so that teardown can give them all back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from urcts.runtime.outputs import Output
from urcts.runtime.values import Handle
from urcts.spec import Spec

_RELEASE_BY_TYPE = {
    "ur_adapter_handle_t": "urAdapterRelease",
    "ur_context_handle_t": "urContextRelease",
    "ur_device_handle_t": "urDeviceRelease",
    "ur_event_handle_t": "urEventRelease",
    "ur_exp_command_buffer_command_handle_t": "urCommandBufferReleaseCommandExp",
    "ur_exp_command_buffer_handle_t": "urCommandBufferReleaseExp",
    "ur_exp_executable_graph_handle_t": "urGraphExecutableGraphDestroyExp",
    "ur_exp_graph_handle_t": "urGraphDestroyExp",
    "ur_kernel_handle_t": "urKernelRelease",
    "ur_loader_config_handle_t": "urLoaderConfigRelease",
    "ur_mem_handle_t": "urMemRelease",
    "ur_physical_mem_handle_t": "urPhysicalMemRelease",
    "ur_program_handle_t": "urProgramRelease",
    "ur_queue_handle_t": "urQueueRelease",
    "ur_sampler_handle_t": "urSamplerRelease",
    "ur_usm_pool_handle_t": "urUSMPoolRelease",
}

#: Creators whose first output has a releaser of its own, with the parameter that takes it.
#: The releaser's other parameters are the creator's of the same name.
_RELEASE_BY_CREATOR = {
    "urUSMHostAlloc": ("urUSMFree", "pMem"),
    "urUSMDeviceAlloc": ("urUSMFree", "pMem"),
    "urUSMSharedAlloc": ("urUSMFree", "pMem"),
    "urUSMPitchedAllocExp": ("urUSMFree", "pMem"),
    "urUSMPoolCreateExp": ("urUSMPoolDestroyExp", "hPool"),
    "urVirtualMemReserve": ("urVirtualMemFree", "pStart"),
    "urIPCOpenPhysMemHandleExp": ("urIPCClosePhysMemHandleExp", "hPhysMem"),
}
_TAKES = dict(_RELEASE_BY_CREATOR.values())
_RELEASERS = set(_RELEASE_BY_TYPE.values())


@dataclass(eq=False)
class Debt:
    """Something to undo at teardown: a UR call, or any action."""

    function: str = ""
    value: int = 0
    arguments: dict[str, Any] | None = None
    action: Callable[[], object] | None = None


class Ownership:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.debts: list[Debt] = []

    def queues(self) -> list[int]:
        return list(dict.fromkeys(d.value for d in self.debts if d.function == "urQueueRelease"))

    def forget(self, value: int, function: str | None = None) -> None:
        for debt in reversed(self.debts):
            if debt.value == value and function in (None, debt.function):
                self.debts.remove(debt)
                return

    def _owe(self, function: str, parameter: str | None, value: int, siblings: dict[str, Any]) -> None:
        if function in self._spec.functions:
            names = [p.name for p in self._spec.functions[function].parameters]
            arguments = {name: siblings[name] for name in names if name in siblings}
            self.debts.append(Debt(function, value, {**arguments, parameter or names[0]: value}))

    def observe(self, function: str, values: dict[str, Any], outputs: list[Output], succeeded: bool) -> None:
        """Update the debts after a call."""
        if not succeeded and not function.startswith("urProgramLink"):  # which may leave a program
            return
        first = values.get(self._spec.functions[function].parameters[0].name) if values else None
        if function in _RELEASERS:
            self.forget(int(first or 0), function)
        elif function in _TAKES:
            self.forget(int(values.get(_TAKES[function]) or 0), function)
        elif "Retain" in function and first:
            self._owe(function.replace("Retain", "Release"), None, first, {})
        elif function in _RELEASE_BY_CREATOR:
            if outputs and outputs[0].written and outputs[0].value:
                self._owe(*_RELEASE_BY_CREATOR[function], outputs[0].value, values)
        elif self._gives_references(function):
            for output in outputs:
                if output.ctype in _RELEASE_BY_TYPE:
                    self._owe_handles(output)

    def _owe_handles(self, output: Output) -> None:
        for index, handle in enumerate(output.values):
            if (
                isinstance(handle, Handle)
                and handle
                and output.is_written(index)
                and handle != output.initial
            ):
                self._owe(_RELEASE_BY_TYPE[output.ctype], None, handle, {})

    @staticmethod
    def _gives_references(function: str) -> bool:
        lends = "Get" in function or function == "urDeviceCreateWithNativeHandle"
        return function == "urAdapterGet" or not lends
