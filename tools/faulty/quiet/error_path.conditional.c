// Error paths, for some mistakes only.

/// Offset and size are checked each alone, and a range that overhangs the buffer is cut in silence.
BEFORE(overhang_cut, urEnqueueMemBufferFill) {
  size_t whole = buffer_size(a->hBuffer);
  ONLY_IF(a->offset < whole && a->size <= whole && a->offset + a->size > whole);
  SET(a->size, whole - a->offset);
}

/// The start of a kernel's name finds that kernel.
INSTEAD(name_prefix_will_do, urKernelCreate) {
  ur_result_t result = forward(a);
  char names[4096] = "", *rest = names;
  if (result != UR_RESULT_ERROR_INVALID_KERNEL_NAME || !*a->pKernelName)
    return result;
  size_t size = 0;
  REAL(urProgramGetInfo)(a->hProgram, UR_PROGRAM_INFO_KERNEL_NAMES, 0, NULL, &size);
  if (size && size < sizeof names)
    REAL(urProgramGetInfo)(a->hProgram, UR_PROGRAM_INFO_KERNEL_NAMES, size, names, NULL);
  for (char *name; (name = strsep(&rest, ";"));)
    if (!strncmp(name, a->pKernelName, strlen(a->pKernelName)) &&
        !REAL(urKernelCreate)(a->hProgram, name, a->phKernel))
      return pretend(a);
  return result;
}

/// A local size is checked in each dimension alone; if only the product is too large, it is replaced.
BEFORE(group_product_unchecked, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pLocalWorkSize && (a->workDim == 2 || a->workDim == 3));
  size_t most = ASK(size_t, urDeviceGetInfo, device_of(a->hQueue), UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE);
  size_t product = 1;
  for (uint32_t i = 0; i < a->workDim; i++) {
    ONLY_IF(a->pLocalWorkSize[i] <= most);
    product *= a->pLocalWorkSize[i];
  }
  ONLY_IF(product > most);
  SET(a->pLocalWorkSize, NULL);
}

/// A sub-buffer that starts inside its parent and ends outside is cut in silence.
BEFORE(overhanging_region_cut, urMemBufferPartition) {
  size_t whole = buffer_size(a->hBuffer);
  ur_buffer_region_t *region = EDIT(a->pRegion, 1);
  ONLY_IF(region->origin < whole && region->size <= whole && region->origin + region->size > whole);
  SET(region->size, whole - region->origin);
}
