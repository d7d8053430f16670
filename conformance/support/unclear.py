"""Places where the spec is unclear that the checks of several files meet."""

from functools import partial

from fixtures import unclear

_OPTIONAL = [
    "urBindlessImages*",
    "urCommandBuffer*",
    "urEnqueueHostTaskExp",
    "urEnqueueKernelLaunchCustomExp",
    "urEnqueueUSM*Exp",
    "urIPC*",
    "urKernelSetSpecializationConstants",
    "urUSM*Exp",
    "urUSMPool*",
    "ur*CreateWithNativeHandle",
]

#: These hold for every test, as any may call such a function or draw such a row from the table of commands.
EVERYWHERE = [
    unclear(
        "ur_result_t also gives UNINITIALIZED for an entry point that is not implemented.",
        *(f"{function} returned UNINITIALIZED, expected *" for function in _OPTIONAL),
    ),
    unclear(
        "The appended fills name no longest pattern, but are said to mimic the enqueued ones.",
        "urCommandBufferAppend*FillExp returned INVALID_VALUE, expected *",
        cases="*fill*_long_pattern*",
    ),
]

odd_appended_fill = partial(
    unclear,
    "The appended fills ask for no power of two, but are said to mimic the enqueued ones.",
    "urCommandBufferAppend*FillExp returned INVALID_SIZE, expected SUCCESS*",
    "urCommandBufferAppend*FillExp returned INVALID_VALUE, expected SUCCESS*",
)
odd_usm_fill = partial(
    unclear,
    "The pattern's size must be a power of two, and nothing says what follows if another is accepted.",
    "urEnqueueUSMFill left the wrong bytes (*",
)
copy_in_place = partial(unclear, "The spec does not say whether source and destination may be one object.")
array_layer = partial(
    unclear, "The spec does not say which coordinate is the layer of a 1D array.", cases="*IMAGE1D_ARRAY"
)
image_limits = partial(unclear, "The spec gives no condition for an image beyond the device's limits.")
over_aligned = partial(unclear, "No query gives the largest type's size, which bounds the alignment.")
chosen_size = partial(
    unclear, "The spec does not say that the adapter must choose the size that is required."
)
null_buffer = partial(unclear, "The spec does not say whether a buffer argument may be null.")
bad_binary = partial(unclear, "The spec does not say when, or how well, a binary must be validated.")
true_is_one = partial(unclear, "The spec does not say that a true ur_bool_t is 1.")
queue_hints = partial(unclear, "The spec does not say whether FLAGS may hold a hint that was not given.")
unchecked_argument = partial(
    unclear, "Adapters need not check arguments, and the validation layer is not given this condition."
)
