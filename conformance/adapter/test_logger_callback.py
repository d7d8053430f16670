"""The logger's callback. It cannot be taken back, so it is set in a fresh process."""

from conformance.support.processes import start
from fixtures import OUT, check, checks, goes_without, skip, supports

USER_DATA = 0x1234
EXPORT = "urMemoryExportAllocExportableMemoryExp"


def provoke(ur, context, device):
    """The spec names no message, so ask for what the device lacks, which adapters tend to remark on."""
    for query in ur.spec.queries("urDeviceGetInfo"):
        if query.optional:
            ur.result("urDeviceGetInfo", device, query.short, 0, None, OUT)
    if ur.has(EXPORT) and not supports("MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP"):
        ur.result(EXPORT, context, device, 0, 4096, "OPAQUE_FD")


def listen(ur, target):
    handles = start(ur, target)
    context = ur.urContextCreate(phDevices=[handles.device])
    levels = {name: member.value for name, member in ur.spec.enums["ur_logger_level_t"].members.items()}
    heard = []

    def callback(level, message, data):
        heard.append((level, ur.ffi.string(message), int(ur.ffi.cast("uintptr_t", data))))

    def hear():
        heard.clear()
        provoke(ur, context, handles.device)
        return list(heard)

    ur.urAdapterSetLoggerCallback(handles.adapter, callback, USER_DATA, "DEBUG")
    everything = hear()
    for _, message, data in everything:
        check(message, "a message is empty")
        check.equal(data, USER_DATA, "the callback gets other user data")
    for name in ("ERROR", "WARN", "INFO", "DEBUG"):
        ur.urAdapterSetLoggerCallbackLevel(handles.adapter, name)
        passed = {level for level, _, _ in hear()}
        due = {level for level, _, _ in everything if level >= levels[name]}
        check(min(passed, default=levels[name]) >= levels[name], f"a message below {name} gets through")
        check(due <= passed, f"a message at or above {name} is held back")
    ur.urAdapterSetLoggerCallbackLevel(handles.adapter, "QUIET")  # the callback must not outlive Python
    return len(everything)


@checks("urAdapterSetLoggerCallback", says=["Set a callback function", "pointer to data to be passed"])
@checks("urAdapterSetLoggerCallbackLevel", says="Set the minimum logging level")
def test_callback_hears_messages_from_its_level_up(fresh, target):
    if fresh(listen, target).value == 0:
        goes_without("the adapter tells its logger nothing")
        skip("the suite knows no call that makes this adapter log")
