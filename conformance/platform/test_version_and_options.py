"""urPlatformGetApiVersion and urPlatformGetBackendOption."""

from conformance.support.threads import elsewhere
from fixtures import check, checks, raises, variation

#: The spec lists no frontend options. These are the ones that every C compiler's driver has.
LEVELS = ("-O0", "-O1", "-O2", "-O3")
#: Those that DPC++ also passes on. An adapter need not know them.
OF_SYCL = ("-ftarget-compile-fast", "-foffload-fp32-prec-div", "-foffload-fp32-prec-sqrt")
LONGEST = 1 << 12


@checks("urPlatformGetApiVersion", says=["Returns the API version", "api version"])
def test_api_version_is_the_headers(ur, platform):
    version = ur.urPlatformGetApiVersion(platform)

    current = ur.spec.enums["ur_api_version_t"].members["CURRENT"].value
    check.equal(version.value, current, "the platform has another API version than its header")


def text_at(ur, address):
    assert address, "the option is a null pointer"
    text = ur.ffi.string(ur.ffi.cast("char *", address), LONGEST)
    check(
        len(text) < LONGEST and text.isascii() and text.decode().isprintable(),
        "the option is no C string",
        text[:80],
    )
    return text


def translate(ur, platform, option):
    return text_at(ur, ur.urPlatformGetBackendOption(platform, option))


@checks("urPlatformGetBackendOption", says=["NULL terminated C style string", "owned by the adapter"])
def test_translation_does_not_depend_on_earlier_ones(ur, platform):
    forwards = {option: translate(ur, platform, option) for option in (*LEVELS, "")}
    backwards = {option: translate(ur, platform, option) for option in reversed(forwards)}

    check.equal(backwards, forwards, "an option is translated in two ways")
    check.equal(forwards[""], b"", "no option is translated to some option")


@checks("urPlatformGetBackendOption", says="is thread local")
def test_another_thread_leaves_the_string_alone(ur, platform):
    address = ur.urPlatformGetBackendOption(platform, "-O0")
    before = text_at(ur, address)

    elsewhere(translate, ur, platform, "-O2")

    check.equal(text_at(ur, address), before, "a call in another thread changes the string")


@checks("urPlatformGetBackendOption", says="returns the correct platform specific compiler option")
def test_compiler_accepts_the_translations(ur, platform, context, kernels):
    binary = kernels.binaries(kernels.program("basic"))[0]

    for option, text in {option: translate(ur, platform, option) for option in LEVELS}.items():
        if text:
            with variation(option):
                ur.urProgramBuild(context, kernels.from_binary(binary), text.decode())


@checks("urPlatformGetBackendOption", says="returns the correct platform specific compiler option")
def test_sycl_option_is_unknown_or_suits_the_compiler(ur, platform, context, kernels):
    binary = kernels.binaries(kernels.program("basic"))[0]

    for option in OF_SYCL:
        with variation(option):
            text = b""
            with raises("SUCCESS", "INVALID_VALUE"):
                text = translate(ur, platform, option)
            if text:
                ur.urProgramBuild(context, kernels.from_binary(binary), text.decode())


@checks("urPlatformGetBackendOption", returns="INVALID_VALUE")
def test_unknown_option_is_refused(ur, platform):
    for option in ("-no-such-option", "-O0x", "O2"):
        with variation(option), raises("INVALID_VALUE"):
            ur.urPlatformGetBackendOption(platform, option)
