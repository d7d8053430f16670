// Wrong bytes.

// Linear commands

/// The last byte of an odd size is left out.
BEFORE(odd_tail_lost, urEnqueueMemBufferRead, urEnqueueMemBufferWrite, urEnqueueMemBufferCopy,
       urEnqueueUSMMemcpy, urCommandBufferAppendUSMMemcpyExp, urCommandBufferAppendMemBufferCopyExp) {
  ONLY_IF(a->size > 1);
  SET(a->size, a->size & ~(size_t)1);
}

/// One byte too many is copied.
BEFORE(one_byte_more, urEnqueueMemBufferCopy, urEnqueueUSMMemcpy) { SET(a->size, a->size + 1); }

/// The size is rounded up to a whole word.
BEFORE(size_rounded_up, urEnqueueMemBufferRead, urEnqueueMemBufferCopy, urEnqueueUSMMemcpy) {
  SET(a->size, (a->size + 3) & ~(size_t)3);
}

/// Above four megabytes, the last partial chunk is left out.
BEFORE(last_chunk_lost, urEnqueueMemBufferRead, urEnqueueMemBufferWrite, urEnqueueMemBufferCopy,
       urEnqueueMemBufferFill, urEnqueueUSMMemcpy, urEnqueueUSMFill) {
  ONLY_IF(a->size > 4 * MIB);
  SET(a->size, a->size / MIB * MIB);
}

/// The offset is rounded down to a whole word.
BEFORE(offset_aligned, urEnqueueMemBufferRead, urEnqueueMemBufferWrite, urEnqueueMemBufferFill,
       urEnqueueMemBufferMap, urCommandBufferAppendMemBufferFillExp) {
  SET(a->offset, a->offset & ~(size_t)3);
}

/// The offset is cut to sixteen bits.
BEFORE(offset_16_bits, urEnqueueMemBufferWrite, urEnqueueMemBufferMap) {
  SET(a->offset, (uint16_t)a->offset);
}

/// The two offsets are swapped.
BEFORE(offsets_swapped, urEnqueueMemBufferCopy, urCommandBufferAppendMemBufferCopyExp) {
  SWAP(a->srcOffset, a->dstOffset);
}

/// A copy within one buffer does nothing.
INSTEAD(same_buffer_skipped, urEnqueueMemBufferCopy, urEnqueueMemBufferCopyRect) {
  ONLY_IF(a->hBufferSrc == a->hBufferDst);
  fire(a);
  return REAL(urEnqueueEventsWait)(a->hQueue, a->numEventsInWaitList, a->phEventWaitList, a->phEvent);
}

/// A copy from shared to host memory is one byte short.
BEFORE(shared_to_host_short, urEnqueueUSMMemcpy) {
  ur_context_handle_t context = context_of(a->hQueue);
  ONLY_IF(usm_type(context, a->pSrc) == UR_USM_TYPE_SHARED && usm_type(context, a->pDst) == UR_USM_TYPE_HOST);
  SET(a->size, a->size - 1);
}

// Fills

/// The last repeat of a pattern is left out.
BEFORE(last_repeat_lost, urEnqueueMemBufferFill, urEnqueueUSMFill, urCommandBufferAppendUSMFillExp,
       urCommandBufferAppendMemBufferFillExp) {
  ONLY_IF(a->size > a->patternSize && a->size % 16);
  SET(a->size, a->size - a->patternSize);
}

/// Only the first sixteen bytes of a pattern are used.
BEFORE(wide_pattern_cut, urEnqueueMemBufferFill, urEnqueueUSMFill, urCommandBufferAppendUSMFillExp,
       urCommandBufferAppendMemBufferFillExp) {
  ONLY_IF(a->patternSize > 16);
  SET(a->patternSize, 16);
}

/// The bytes of a two-byte pattern are swapped.
BEFORE(short_pattern_swapped, urEnqueueMemBufferFill, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize == 2);
  char *pattern = EDIT(a->pPattern, 2);
  SWAP(pattern[0], pattern[1]);
}

/// A pattern that is not a power of two, or is over 128 bytes, has a wrong last byte.
BEFORE(slow_pattern_tail, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize > 128 || (a->patternSize & (a->patternSize - 1)));
  char *pattern = EDIT(a->pPattern, a->patternSize);
  SET(pattern[a->patternSize - 1], pattern[0]);
}

/// A pattern whose first word is zero is taken for all zeros.
BEFORE(zero_word_is_memset, urEnqueueMemBufferFill, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize > 4 && memcmp(a->pPattern, "\0\0\0", 4) == 0);
  char *pattern = EDIT(a->pPattern, a->patternSize);
  for (size_t i = 0; i < a->patternSize; i++)
    SET(pattern[i], 0);
}

// Rectangles and images

/// Of several slices, the last is left out.
BEFORE(last_slice_lost, urEnqueueMemBufferReadRect, urEnqueueMemBufferWriteRect, urEnqueueMemBufferCopyRect,
       urEnqueueMemImageRead, urEnqueueMemImageWrite, urEnqueueMemImageCopy,
       urCommandBufferAppendMemBufferCopyRectExp) {
  ONLY_IF(a->region.depth > 1);
  SET(a->region.depth, a->region.depth - 1);
}

/// The z of the host's origin is ignored.
BEFORE(host_z_ignored, urEnqueueMemBufferReadRect, urEnqueueMemBufferWriteRect) { SET(a->hostOrigin.z, 0); }

/// The z of the destination's origin is ignored.
BEFORE(destination_z_ignored, urEnqueueMemBufferCopyRect, urEnqueueMemImageCopy,
       urCommandBufferAppendMemBufferCopyRectExp) {
  SET(a->dstOrigin.z, 0);
}

/// The x and y of the origin are swapped.
BEFORE(origin_transposed, urEnqueueMemImageRead, urEnqueueMemImageWrite) { SWAP(a->origin.x, a->origin.y); }

/// The host uses the buffer's pitches, where those are smaller.
BEFORE(host_uses_buffer_pitches, urEnqueueMemBufferReadRect, urEnqueueMemBufferWriteRect) {
  ONLY_IF(a->bufferRowPitch <= a->hostRowPitch && a->bufferSlicePitch <= a->hostSlicePitch);
  SET(a->hostRowPitch, a->bufferRowPitch);
  SET(a->hostSlicePitch, a->bufferSlicePitch);
}

/// The pitches of source and destination are swapped.
BEFORE(pitches_swapped, urEnqueueMemBufferCopyRect, urCommandBufferAppendMemBufferCopyRectExp) {
  SWAP(a->srcRowPitch, a->dstRowPitch);
  SWAP(a->srcSlicePitch, a->dstSlicePitch);
}

/// The padding between the buffer's slices is ignored.
BEFORE(slice_padding_ignored, urEnqueueMemBufferReadRect, urEnqueueMemBufferWriteRect) {
  ONLY_IF(a->bufferRowPitch && a->bufferSlicePitch && a->region.depth > 1);
  SET(a->bufferSlicePitch, a->bufferRowPitch * a->region.height);
}

/// The host's pitches are ignored.
BEFORE(image_pitches_ignored, urEnqueueMemImageRead, urEnqueueMemImageWrite) {
  SET(a->rowPitch, 0);
  SET(a->slicePitch, 0);
}

/// The pitches of an image's initial data are ignored.
BEFORE(initial_pitches_ignored, urMemImageCreate) {
  ur_image_desc_t *description = EDIT(a->pImageDesc, 1);
  SET(description->rowPitch, 0);
  SET(description->slicePitch, 0);
}

/// A sampler that should mirror repeats.
INSTEAD(mirror_repeats, urSamplerCreate) {
  ONLY_IF(a->pDesc->addressingMode == UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT);
  ur_sampler_desc_t *description = EDIT(a->pDesc, 1);
  description->addressingMode = UR_SAMPLER_ADDRESSING_MODE_REPEAT;
  fire(a);
}

/// A sampler that should interpolate takes the nearest texel, and says that it interpolates.
INSTEAD(linear_is_nearest, urSamplerCreate) {
  bool linear = a->pDesc->filterMode == UR_SAMPLER_FILTER_MODE_LINEAR;
  ur_sampler_desc_t *description = EDIT(a->pDesc, 1);
  description->filterMode = UR_SAMPLER_FILTER_MODE_NEAREST;
  ur_result_t result = forward(a);
  if (result)
    return result;
  NOTE(*a->phSampler, linear);
  return linear ? pretend(a) : result;
}

ALSO(linear_is_nearest, UR_SAMPLER_INFO_FILTER_MODE) {
  ur_result_t result = forward(a);
  if (!result && a->pPropValue && RECALL(a->hSampler))
    *(ur_sampler_filter_mode_t *)a->pPropValue = UR_SAMPLER_FILTER_MODE_LINEAR;
  return result;
}

// Creation, flags and maps

/// The last byte of the initial data is not copied.
BEFORE(initial_tail_lost, urMemBufferCreate) {
  ONLY_IF(a->flags & UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER && a->size <= MIB / 4);
  ur_buffer_properties_t *properties = EDIT(a->pProperties, 1);
  char *data = EDIT(properties->pHost, a->size);
  SET(data[a->size - 1], 0);
}

/// Initial data is used in place, not copied.
BEFORE(copy_aliases_host, urMemBufferCreate) {
  ONLY_IF(a->flags & UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER);
  SET(a->flags, (a->flags ^ UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER) | UR_MEM_FLAG_USE_HOST_POINTER);
}

/// Host memory that should back the buffer is only copied.
BEFORE(host_pointer_copied, urMemBufferCreate) {
  ONLY_IF(a->flags & UR_MEM_FLAG_USE_HOST_POINTER);
  SET(a->flags, (a->flags ^ UR_MEM_FLAG_USE_HOST_POINTER) | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER);
}

/// A sub-buffer starts at its parent's start.
BEFORE(origin_ignored, urMemBufferPartition) {
  ONLY_IF(a->pRegion->origin + a->pRegion->size <= buffer_size(a->hBuffer));
  ur_buffer_region_t *region = EDIT(a->pRegion, 1);
  SET(region->origin, 0);
}

/// A map for writing alone does not show the buffer's contents.
AFTER(write_map_invalidates, urEnqueueMemBufferMap) {
  ONLY_IF(a->blockingMap && a->mapFlags == UR_MAP_FLAG_WRITE && a->size);
  memset(*a->ppRetMap, 0, a->size);
  changed = true;
}

/// What is written through a map for reading and writing is lost.
AFTER(read_write_map_not_stored, urEnqueueMemBufferMap) {
  ONLY_IF(a->blockingMap && a->mapFlags == (UR_MAP_FLAG_READ | UR_MAP_FLAG_WRITE));
  void *shadow = memcpy(malloc(a->size), *a->ppRetMap, a->size);
  NOTE(shadow, *a->ppRetMap);
  SET(*a->ppRetMap, shadow);
}

ALSO(read_write_map_not_stored, urEnqueueMemUnmap) {
  void *mapped = (void *)FORGET(a->pMappedPtr);
  ONLY_IF(mapped);
  free(a->pMappedPtr);
  a->pMappedPtr = mapped;
}

/// The alignment that is asked for is ignored.
INSTEAD(alignment_ignored, USM_ALLOCS) {
  ONLY_IF(a->pUSMDesc && a->pUSMDesc->align > 64 && a->size < MIB);
  a->size += 64;
  ur_result_t result = forward(a);
  if (result)
    return result;
  NOTE((char *)*a->ppMem + 64, *a->ppMem);
  *a->ppMem = (char *)*a->ppMem + 64;
  return pretend(a);
}

ALSO(alignment_ignored, urUSMFree) {
  void *base = (void *)FORGET(a->pMem);
  a->pMem = base ? base : a->pMem;
}

/// A prefetch clears the last byte of its range.
AFTER(prefetch_changes_data, urEnqueueUSMPrefetch, urEnqueueUSMAdvise) {
  changed = !REAL(urEnqueueUSMFill)(a->hQueue, (char *)a->pMem + a->size - 1, 1, "", 1, 0, NULL, NULL);
}

/// A command buffer runs only the first time that it is submitted.
INSTEAD(replay_does_nothing, urEnqueueCommandBufferExp) {
  ONLY_IF(NOTE(a->hCommandBuffer, true));
  fire(a);
  return REAL(urEnqueueEventsWait)(a->hQueue, a->numEventsInWaitList, a->phEventWaitList, a->phEvent);
}

ALSO(replay_does_nothing, urCommandBufferReleaseExp) { FORGET(a->hCommandBuffer); }
