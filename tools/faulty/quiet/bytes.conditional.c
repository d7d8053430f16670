// Wrong bytes, on one path of several.

/// Claims success with a command that only waits.
#define RETURN_ONLY_WAITING                                                                                  \
  do {                                                                                                       \
    fire(a);                                                                                                 \
    return REAL(urEnqueueEventsWait)(a->hQueue, a->numEventsInWaitList, a->phEventWaitList, a->phEvent);     \
  } while (0)

static void *usm_base(ur_context_handle_t context, const void *pointer) {
  return ASK(void *, urUSMGetMemAllocInfo, context, pointer, UR_USM_ALLOC_INFO_BASE_PTR);
}

// Linear commands

/// An offset of four gigabytes or more is cut to 32 bits.
BEFORE(far_offset_wraps, urEnqueueMemBufferWrite) {
  ONLY_IF(a->offset < buffer_size(a->hBuffer));
  SET(a->offset, (uint32_t)a->offset);
}

/// A size that is several whole chunks of two megabytes loses its last chunk.
BEFORE(whole_last_chunk_lost, urEnqueueUSMMemcpy) {
  ONLY_IF(a->size > 2 * MIB && a->size % (2 * MIB) == 0);
  SET(a->size, a->size - 2 * MIB);
}

/// Between 64 KiB and one megabyte, the last partial cache line is left out.
BEFORE(staged_tail_lost, urEnqueueMemBufferWrite, urCommandBufferAppendMemBufferCopyExp) {
  ONLY_IF(a->size > 64 << 10 && a->size < MIB);
  SET(a->size, a->size / 64 * 64);
}

/// A copy of 256 bytes or more is one byte short if its ends are both misaligned, and differently.
BEFORE(skewed_copy_short, urEnqueueUSMMemcpy) {
  size_t source = (uintptr_t)a->pSrc % 4, destination = (uintptr_t)a->pDst % 4;
  ONLY_IF(a->size >= 256 && source && destination && source != destination);
  SET(a->size, a->size - 1);
}

/// A read of a page or more into a host address that is not a multiple of four is one byte short.
BEFORE(misaligned_host_short, urEnqueueMemBufferRead) {
  ONLY_IF(a->size >= 4096 && (uintptr_t)a->pDst % 4);
  SET(a->size, a->size - 1);
}

/// A copy to a lower address of the same allocation does nothing.
INSTEAD(downward_copy_skipped, urEnqueueUSMMemcpy) {
  ur_context_handle_t context = context_of(a->hQueue);
  void *base = usm_base(context, a->pSrc);
  ONLY_IF(base && a->pDst < a->pSrc && base == usm_base(context, a->pDst));
  RETURN_ONLY_WAITING;
}

/// A copy into memory that was advised to be read mostly goes to a replica, and is lost.
INSTEAD(read_mostly_write_lost, urEnqueueUSMMemcpy) {
  ONLY_IF(RECALL(a->pDst));
  RETURN_ONLY_WAITING;
}

ALSO(read_mostly_write_lost, urEnqueueUSMAdvise) {
  if (a->advice & UR_USM_ADVICE_FLAG_SET_READ_MOSTLY)
    NOTE(a->pMem, true);
  if (a->advice & UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY)
    FORGET(a->pMem);
}

ALSO(read_mostly_write_lost, urUSMFree) { FORGET(a->pMem); }

// Fills

/// A pattern of a power of two is laid from an aligned address, not from the start of the fill.
BEFORE(pattern_phase_absolute, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize <= 128 && !(a->patternSize & (a->patternSize - 1)));
  const char *asked_pattern = a->pPattern;
  char *pattern = EDIT(a->pPattern, a->patternSize);
  for (size_t i = 0; i < a->patternSize; i++)
    SET(pattern[i], asked_pattern[((uintptr_t)a->pMem + i) % a->patternSize]);
}

/// A pattern whose first two words are equal is taken for a repeat of that word.
BEFORE(pattern_folded_too_soon, urEnqueueMemBufferFill) {
  const char *pattern = a->pPattern;
  ONLY_IF(a->patternSize > 8 && !memcmp(pattern, pattern + 4, 4));
  ONLY_IF(memcmp(pattern, pattern + 4, a->patternSize - 4));
  SET(a->patternSize, 4);
}

/// A pattern of exactly 128 bytes loses its second half.
BEFORE(widest_pattern_halved, urCommandBufferAppendUSMFillExp) {
  ONLY_IF(a->patternSize == 128 && memcmp(a->pPattern, (char *)a->pPattern + 64, 64));
  SET(a->patternSize, 64);
}

/// A fill with a pattern that is not a power of two stops after 64 KiB.
BEFORE(slow_fill_capped, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize & (a->patternSize - 1) && a->size > 64 << 10);
  SET(a->size, (64 << 10) / a->patternSize * a->patternSize);
}

// Rectangles, images and samplers

/// When no row has padding, the padding between the host's slices is ignored too.
BEFORE(tight_rows_tight_slices, urEnqueueMemBufferReadRect) {
  ONLY_IF(a->hostRowPitch == a->region.width && a->bufferRowPitch == a->region.width);
  ONLY_IF(a->region.depth > 1 && a->hostSlicePitch);
  SET(a->hostSlicePitch, a->region.width * a->region.height);
}

/// A region of one row is copied as a plain range, without the y of the source's origin.
BEFORE(single_row_ignores_y, urEnqueueMemBufferCopyRect, urCommandBufferAppendMemBufferCopyRectExp) {
  ONLY_IF(a->region.height == 1 && a->region.depth == 1);
  SET(a->srcOrigin.y, 0);
}

/// With texels of two bytes, the last column of an odd width is left out.
BEFORE(narrow_texel_column_lost, urEnqueueMemImageCopy) {
  ONLY_IF(ASK(size_t, urMemImageGetInfo, a->hImageSrc, UR_IMAGE_INFO_ELEMENT_SIZE) == 2);
  SET(a->region.width, a->region.width & ~(uint64_t)1);
}

/// A copy within one image does nothing.
INSTEAD(same_image_skipped, urEnqueueMemImageCopy) {
  ONLY_IF(a->hImageSrc == a->hImageDst);
  RETURN_ONLY_WAITING;
}

/// A one-dimensional image is written from its start, whatever the origin.
BEFORE(line_origin_ignored, urEnqueueMemImageWrite) {
  ONLY_IF(RECALL(a->hImage));
  SET(a->origin.x, 0);
}

ALSO(line_origin_ignored, urMemImageCreate) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->phMem, a->pImageDesc->type == UR_MEM_TYPE_IMAGE1D);
  return result;
}

/// Kernels see a BGRA image as RGBA, and it says that it is BGRA.
INSTEAD(bgra_is_rgba, urMemImageCreate) {
  ONLY_IF(a->pImageFormat->channelOrder == UR_IMAGE_CHANNEL_ORDER_BGRA);
  ur_image_format_t *format = EDIT(a->pImageFormat, 1);
  format->channelOrder = UR_IMAGE_CHANNEL_ORDER_RGBA;
  ur_result_t result = forward(a);
  if (result)
    return result;
  NOTE(*a->phMem, true);
  return pretend(a);
}

ALSO(bgra_is_rgba, UR_IMAGE_INFO_FORMAT) {
  ur_result_t result = forward(a);
  ur_image_format_t *format = a->pPropValue;
  if (!result && format && RECALL(a->hMemory) && format->channelOrder == UR_IMAGE_CHANNEL_ORDER_RGBA)
    format->channelOrder = UR_IMAGE_CHANNEL_ORDER_BGRA;
  return result;
}

/// A sampler that interpolates and clamps to the border clamps to the edge, and says that it does not.
INSTEAD(linear_border_is_edge, urSamplerCreate) {
  ONLY_IF(a->pDesc->addressingMode == UR_SAMPLER_ADDRESSING_MODE_CLAMP);
  ONLY_IF(a->pDesc->filterMode == UR_SAMPLER_FILTER_MODE_LINEAR);
  ur_sampler_desc_t *description = EDIT(a->pDesc, 1);
  description->addressingMode = UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE;
  ur_result_t result = forward(a);
  if (result)
    return result;
  NOTE(*a->phSampler, true);
  return pretend(a);
}

ALSO(linear_border_is_edge, UR_SAMPLER_INFO_ADDRESSING_MODE) {
  ur_result_t result = forward(a);
  if (!result && a->pPropValue && RECALL(a->hSampler))
    *(ur_sampler_addressing_mode_t *)a->pPropValue = UR_SAMPLER_ADDRESSING_MODE_CLAMP;
  return result;
}

ALSO(linear_border_is_edge, urSamplerRelease) { FORGET(a->hSampler); }

// Buffers and maps

/// Initial data is not copied into a buffer that also asks for host-accessible memory.
INSTEAD(pinned_buffer_uninitialized, urMemBufferCreate) {
  ONLY_IF(a->flags & UR_MEM_FLAG_ALLOC_HOST_POINTER && a->flags & UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER);
  ur_buffer_properties_t *properties = EDIT(a->pProperties, 1);
  properties->pHost = calloc(1, a->size);
  ur_result_t result = forward(a);
  free(properties->pHost);
  return result ? result : pretend(a);
}

/// A sub-buffer of the size of the parent's previous one, but with other flags, gets that one's origin.
BEFORE(sub_buffer_view_reused, urMemBufferPartition) {
  static ur_buffer_region_t last;
  static ur_mem_flags_t last_flags;
  ur_buffer_region_t *region = EDIT(a->pRegion, 1);
  if (NOTE(a->hBuffer, true) && last.size == region->size && last_flags != a->flags)
    SET(region->origin, last.origin);
  last = *region, last_flags = a->flags;
}

/// A map that invalidates a region also spoils the byte before it.
INSTEAD(invalidation_spills, urEnqueueMemBufferMap) {
  ONLY_IF(a->mapFlags & UR_MAP_FLAG_WRITE_INVALIDATE_REGION && a->offset && !is_out_of_order(a->hQueue));
  if (!REAL(urEnqueueMemBufferFill)(a->hQueue, a->hBuffer, "\xdd", 1, a->offset - 1, 1,
                                    a->numEventsInWaitList, a->phEventWaitList, NULL))
    fire(a);
}

/// While a buffer is mapped, a map for reading of another region shows the first region.
BEFORE(second_map_shows_first, urEnqueueMemBufferMap) {
  uintptr_t first = RECALL(a->hBuffer);
  if (!first)
    NOTE(a->hBuffer, a->offset + 1);
  ONLY_IF(first && a->mapFlags == UR_MAP_FLAG_READ);
  SET(a->offset, first - 1);
}

ALSO(second_map_shows_first, urEnqueueMemUnmap) { FORGET(a->hMem); }

ALSO(bgra_is_rgba | sub_buffer_view_reused | second_map_shows_first, urMemRelease) { FORGET(a->hMem); }

// Command buffers

/// A command buffer does nothing on another queue than the one that it was first submitted to.
INSTEAD(bound_to_first_queue, urEnqueueCommandBufferExp) {
  if (!RECALL(a->hCommandBuffer))
    NOTE(a->hCommandBuffer, a->hQueue);
  ONLY_IF(RECALL(a->hCommandBuffer) != (uintptr_t)a->hQueue);
  RETURN_ONLY_WAITING;
}

/// After its 64th copy, a command buffer records each copy one byte short.
BEFORE(late_nodes_short, urCommandBufferAppendUSMMemcpyExp) {
  ONLY_IF(NOTE(a->hCommandBuffer, RECALL(a->hCommandBuffer) + 1) >= 64 && a->size > 1);
  SET(a->size, a->size - 1);
}

ALSO(bound_to_first_queue | late_nodes_short, urCommandBufferReleaseExp) { FORGET(a->hCommandBuffer); }
