"""urAdapterGet and the adapter's reference count."""

from conformance.support.references import count_of
from fixtures import OUT, check, checks, identify


@checks("urAdapterGet", says=["returns the total number of adapters", "Retrieves all available adapters"])
def test_count_agrees_with_the_list(ur, adapter):
    total = ur.urAdapterGet(0, None, OUT)

    adapters, total_with_list = ur.urAdapterGet(total, OUT, OUT)

    check.equal(len(adapters), total, "fewer adapters were written than counted")
    check.equal(total_with_list, total, "the count changes when the list is asked for too")
    check.equal(len(set(adapters)), len(adapters), "an adapter is listed twice")
    check(all(adapters), "an adapter handle is null")
    check(adapter in adapters, "the device's adapter is not listed")


@checks("urAdapterGet", says="shall only retrieve that number")
def test_partial_retrieval_writes_and_retains_only_what_was_asked(ur):
    adapters = ur.fetch("urAdapterGet")
    for wanted in range(1, len(adapters) + 1):
        before = [count_of(ur, each) for each in adapters]
        room = ur.poisoned("ur_adapter_handle_t", len(adapters) + 1)

        total = ur.urAdapterGet(wanted, room, OUT)

        check.equal(total, len(adapters), "a partial retrieval does not report the total")
        check.equal(room.values[:wanted], adapters[:wanted], "a partial retrieval gives other adapters")
        check(
            not any(map(room.is_written, range(wanted, room.count))),
            "more adapters were written than asked for",
        )
        gained = [count_of(ur, each) - count for each, count in zip(adapters, before, strict=True)]
        expected = [1] * wanted + [0] * (len(adapters) - wanted)
        check.equal(
            gained, expected, "a partial retrieval does not retain exactly the adapters that it returns"
        )


@checks("urAdapterGet", says="the number of adapters to be added")
def test_spare_room_holds_no_further_adapter(ur):
    adapters = ur.fetch("urAdapterGet")

    listed, total = ur.urAdapterGet(len(adapters) + 3, OUT, OUT)

    check.equal(total, len(adapters), "the count follows NumEntries and not the adapters")
    check.equal([each for each in listed if each], adapters, "spare room changes the list")


@checks("urAdapterGet", says="may call this entry point multiple times")
def test_handles_are_stable(ur):
    first = ur.fetch("urAdapterGet")
    for each in first:
        ur.urAdapterRelease(each)

    check.equal(ur.fetch("urAdapterGet"), first, "a second urAdapterGet gives other handles")


@checks("urAdapterGet", says="has its reference count incremented")
@checks("urAdapterRetain", "urAdapterRelease")
@checks("urAdapterGetInfo", enumerator="REFERENCE_COUNT")
def test_reference_count_through_get_retain_and_release(ur, adapter):
    start = count_of(ur, adapter)
    check(start >= 1, "an adapter in use has no reference", start)

    total = ur.urAdapterGet(0, None, OUT)
    check.equal(count_of(ur, adapter), start, "counting the adapters changes the reference count")
    ur.urAdapterGet(total, OUT)
    check.equal(count_of(ur, adapter), start + 1, "urAdapterGet does not add one reference")
    ur.urAdapterRetain(adapter)
    check.equal(count_of(ur, adapter), start + 2, "urAdapterRetain does not add one reference")
    ur.urAdapterRelease(adapter)
    check.equal(count_of(ur, adapter), start + 1, "urAdapterRelease does not take one reference")
    ur.urAdapterRelease(adapter)
    check.equal(count_of(ur, adapter), start, "the reference count does not return to its start")


@checks("urAdapterGet", says=["must return exactly one adapter handle", "may return more than one adapter"])
def test_each_adapter_is_listed_under_one_handle(ur):
    identities = [identify(ur, each) for each in ur.fetch("urAdapterGet")]

    check.equal(len(set(identities)), len(identities), "two handles have the same backend and version")
