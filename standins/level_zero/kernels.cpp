// Kernels: their properties, and the settings that the next launch will take.
#include "kernels.hpp"
#include "image_arguments.hpp"
#include "memory.hpp"

#include <utility>

using namespace standin;

namespace {

template <class Value> Value group_info(cl_kernel kernel, cl_kernel_work_group_info name) {
  Value value{};
  cl().clGetKernelWorkGroupInfo(kernel, cl().device, name, sizeof value, &value, nullptr);
  return value;
}

size_t sub_group_info(cl_kernel kernel, cl_kernel_sub_group_info name) {
  const size_t group_size = MAX_GROUP_SIZE;
  size_t value = 0;
  cl().clGetKernelSubGroupInfo(kernel, cl().device, name, sizeof group_size, &group_size,
                               sizeof value, &value, nullptr);
  return value;
}

// A binary keeps no argument information, so this finds out by what OpenCL accepts.
Argument probe_argument(cl_kernel kernel, cl_uint index) {
  const auto accepts = [&](size_t size, const void *value) {
    return cl().clSetKernelArg(kernel, index, size, value) == CL_SUCCESS;
  };
  if (accepts(1, nullptr))
    return {Argument::LOCAL, 0};
  switch (cl().clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr)) {
  case CL_SUCCESS: return {Argument::POINTER, sizeof(void *), std::string(sizeof(void *), '\0')};
  case CL_INVALID_MEM_OBJECT: return {Argument::IMAGE, sizeof(ze_image_handle_t)};
  case CL_INVALID_SAMPLER: return {Argument::SAMPLER, sizeof(ze_sampler_handle_t)};
  }
  std::string zeroes(1, '\0');
  while (zeroes.size() < MAX_ARGUMENTS_SIZE && !accepts(zeroes.size(), zeroes.data()))
    zeroes.push_back('\0');
  return {Argument::VALUE, zeroes.size(), zeroes};
}

uint32_t largest_divisor(uint32_t number, uint32_t limit) {
  uint32_t divisor = std::min(number, limit);
  while (number % divisor)
    --divisor;
  return divisor;
}

} // namespace

extern "C" {

ze_result_t zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t *desc,
                           ze_kernel_handle_t *handle) {
  if (!module)
    return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  if (!module->executable)
    return ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED;
  const cl_kernel kernel = cl().clCreateKernel(module->executable.get(), desc->pKernelName, nullptr);
  if (!kernel)
    return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;

  *handle = new _ze_kernel_handle_t{std::make_shared<Code>(kernel),
                                    group_info<Range>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
                                    group_info<cl_ulong>(kernel, CL_KERNEL_LOCAL_MEM_SIZE)};
  (*handle)->device = module->device;
  cl_uint count = 0;
  cl().clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  size_t total = 0;
  for (cl_uint index = 0; index < count; ++index)
    total += (*handle)->arguments.emplace_back(probe_argument(kernel, index)).size;
  if (total > MAX_ARGUMENTS_SIZE) { // OpenCL's compiler has a higher limit, and built it.
    destroy(std::exchange(*handle, nullptr));
    return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t kernel) { return destroy(kernel); }

ze_result_t zeKernelGetName(ze_kernel_handle_t kernel, size_t *size, char *name) {
  return give_text(query_text(cl().clGetKernelInfo, kernel->code->kernel, CL_KERNEL_FUNCTION_NAME),
                   size, name);
}

ze_result_t zeKernelGetSourceAttributes(ze_kernel_handle_t kernel, uint32_t *size, char **text) {
  return give_text(query_text(cl().clGetKernelInfo, kernel->code->kernel, CL_KERNEL_ATTRIBUTES),
                   size, text ? *text : nullptr);
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t kernel, ze_kernel_properties_t *properties) {
  const cl_kernel code = kernel->code->kernel;
  auto &out = cleared(*properties);
  out.numKernelArgs = kernel->arguments.size();
  out.requiredGroupSizeX = kernel->required_size[0];
  out.requiredGroupSizeY = kernel->required_size[1];
  out.requiredGroupSizeZ = kernel->required_size[2];
  out.requiredSubgroupSize = sub_group_info(code, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL);
  out.maxSubgroupSize = sub_group_info(code, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
  out.maxNumSubgroups = sub_group_info(code, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE);
  out.localMemSize = kernel->local_size();
  out.privateMemSize = group_info<cl_ulong>(code, CL_KERNEL_PRIVATE_MEM_SIZE);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                     const void *value) {
  if (index >= kernel->arguments.size())
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  Argument &argument = kernel->arguments[index];
  if (argument.kind == Argument::IMAGE || argument.kind == Argument::SAMPLER)
    return image_arguments::set(argument, value);
  if (argument.kind == Argument::LOCAL)
    argument.size = size;
  else if (!value)
    argument.bytes.assign(argument.size, '\0');
  else if (size == argument.size)
    argument.bytes.assign(static_cast<const char *>(value), size);
  else
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  if (argument.kind == Argument::POINTER)
    argument.pinned = pin(argument.pointer());
  argument.is_set = true;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  const Range size{x, y, z};
  const bool fits = std::max({x, y, z}) <= MAX_GROUP_SIZE && x * y * z <= MAX_GROUP_SIZE;
  if (!x || !y || !z)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!fits || (kernel->required_size[0] && size != kernel->required_size))
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  kernel->group_size = size;
  return ZE_RESULT_SUCCESS;
}

// As in Intel's driver, a size that the kernel requires plays no part.
ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t, uint32_t global_x,
                                     uint32_t global_y, uint32_t global_z, uint32_t *x, uint32_t *y,
                                     uint32_t *z) {
  if (!global_x || !global_y || !global_z)
    return ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
  *x = largest_divisor(global_x, MAX_GROUP_SIZE);
  *y = largest_divisor(global_y, MAX_GROUP_SIZE / *x);
  *z = largest_divisor(global_z, MAX_GROUP_SIZE / *x / *y);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                       uint32_t z) {
  kernel->offset = {x, y, z};
  return ZE_RESULT_SUCCESS;
}

// Every allocation is always within a kernel's reach.
ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t, ze_kernel_indirect_access_flags_t) {
  return ZE_RESULT_SUCCESS;
}

// A preference, which a CPU has no use for.
ze_result_t zeKernelSetCacheConfig(ze_kernel_handle_t, ze_cache_config_flags_t) {
  return ZE_RESULT_SUCCESS;
}

// OpenCL does not promise that two groups run at the same time, so the limit is one.
ze_result_t zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t, uint32_t *count) {
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
