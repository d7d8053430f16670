"""The loader's log, and an adapter's logging callback. The spec fixes no message's words."""

import os
import re

from conformance.support.host import path_list
from conformance.support.processes import NO_LAYERS, do_some_work, scratch_folder, start, stop
from fixtures import check, checks, current_spec, goes_without, skip

LOGGING = "INTRO, Logging: nothing is printed by default; UR_LOG_* sets the lowest level and the output"
LEAVING = "\nthe application tears the loader down\n"
_LOG_LINE = re.compile(r"^<\w+>\[(\w+)\]", re.M)


def quiet_environment(**settings):
    return {name: None for name in os.environ if name.startswith("UR_LOG_")} | NO_LAYERS | settings


def live(ur, target):
    do_some_work(ur, start(ur, target).device, 1)
    os.write(2, LEAVING.encode())
    stop(ur)


@checks("urLoaderInit", "urLoaderTearDown", prose=LOGGING)
def test_log_has_its_level_and_its_place(fresh, target):
    scratch = scratch_folder()
    levels = {}
    for level in ("debug", "info"):
        file = scratch / f"{level}.log"
        setting = f"level:{level};flush:debug;output:file,{path_list(file)}"

        output = fresh(live, target, environment=quiet_environment(UR_LOG_LOADER=setting)).output

        for when, text in zip(("at work", "at teardown"), output.split(LEAVING), strict=False):
            check(not _LOG_LINE.search(text), f"messages are printed outside the log file {when}", text[:500])
        levels[level] = (
            set(_LOG_LINE.findall(file.read_text("utf-8", errors="replace"))) if file.exists() else set()
        )

    check("DEBUG" in levels["debug"], "the log file has no debug message", levels["debug"])
    check.equal(
        levels["info"], levels["debug"] - {"DEBUG"}, "the level info does not drop just debug messages"
    )


def provoke(ur, device, context):
    """Harmless calls at which adapters have something to say."""
    for query in current_spec().queries("urDeviceGetInfo"):
        ur.result("urDeviceGetInfo", device, query.name, 0, None, ur.poisoned("size_t"))
    ur.fetch("urDeviceGetSelected", hPlatform=ur.info(device, "PLATFORM"), DeviceType="ALL")
    ur.result("urMemBufferCreate", context, "READ_WRITE", 1 << 50)


def listen(ur, target):
    handles, heard = start(ur, target), []
    context = ur.urContextCreate(phDevices=[handles.device])
    levels = current_spec().enums["ur_logger_level_t"].members

    def callback(level, message, data):
        heard.append((level, bool(message), int(ur.ffi.cast("uintptr_t", data))))

    ur.urAdapterSetLoggerCallback(handles.adapter, callback, 0x1234_5678_9AB0, "DEBUG")
    provoke(ur, handles.device, context)
    everything = set(heard)
    check(all(each[1:] == (True, 0x1234_5678_9AB0) for each in everything), "no message, or other user data")
    for name in ("QUIET", "ERROR", "WARN", "DEBUG"):
        heard.clear()
        ur.urAdapterSetLoggerCallbackLevel(handles.adapter, name)
        provoke(ur, handles.device, context)
        expected = {each for each in everything if each[0] >= levels[name].value}
        check.equal(set(heard), expected, f"the level {name} passes other messages than it should")
    ur.urAdapterSetLoggerCallbackLevel(handles.adapter, "QUIET")
    stop(ur)
    if not everything:
        goes_without("the adapter tells its logger nothing")
        skip("the suite knows no call at which this adapter logs")


@checks("urAdapterSetLoggerCallback", "urAdapterSetLoggerCallbackLevel")
@checks("urAdapterSetLoggerCallback", says=["pfnLoggerCallback: [in]", "pUserData: [in]", "level: [in]"])
@checks("urAdapterSetLoggerCallbackLevel", says="level: [in]")
def test_callback_hears_the_messages_of_its_level(fresh, target):
    fresh(listen, target, environment=quiet_environment())
