"""An adapter's backend, its platforms and its last error."""

from conformance.support.threads import elsewhere
from fixtures import check, checks


@checks("urAdapterGetInfo", "urPlatformGetInfo", enumerator="BACKEND")
def test_backend_agrees_with_every_platform(ur, adapter):
    backend = ur.info(adapter, "BACKEND")

    check(backend.known, "the adapter's backend is no enumerator", backend)
    for platform in ur.fetch("urPlatformGet", hAdapter=adapter):
        check.equal(
            ur.info(platform, "BACKEND"), backend, "a platform names another backend than its adapter"
        )


@checks("urPlatformGet", says="Retrieves all available platforms")
def test_each_platform_belongs_to_one_adapter(ur, platform):
    listed = [
        each for adapter in ur.fetch("urAdapterGet") for each in ur.fetch("urPlatformGet", hAdapter=adapter)
    ]

    check.equal(listed.count(platform), 1, "the platform is not listed exactly once over all adapters")
    check.equal(len(set(listed)), len(listed), "a platform is listed twice")


@checks("urPlatformGetInfo", enumerator="ADAPTER")
def test_platforms_name_the_adapter_that_listed_them(ur, adapter):
    for platform in ur.fetch("urPlatformGet", hAdapter=adapter):
        check.equal(ur.info(platform, "ADAPTER"), adapter, "a platform names another adapter")


def last_error(ur, adapter):
    message, code = ur.urAdapterGetLastError(adapter)
    return (ur.ffi.string(ur.ffi.cast("char *", message), 1 << 16) if message else None), code


@checks(
    "urAdapterGetLastError", says=["pointer to a C string where", "pointer to an integer", "null terminated"]
)
def test_last_error_can_be_read_and_stays(ur, adapter):
    first = last_error(ur, adapter)

    check(first[0] is None or len(first[0]) < 1 << 16, "the last error's message has no end")
    check.equal(last_error(ur, adapter), first, "reading the last error changes it")


@checks("urAdapterGetLastError", says="thread-local storage")
def test_a_new_thread_has_no_last_error(ur, adapter, context, kernels):
    # Adapters keep a message for failures such as this one. Its code is another test's business.
    ur.result("urProgramBuild", context, kernels.unbuilt("link_caller"))

    message, _ = elsewhere(last_error, ur, adapter)

    check(not message, "a thread that made no call has a last error", message)
