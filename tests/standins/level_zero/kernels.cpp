// Kernels and their launches. A launch takes a copy of the kernel's settings when it is appended.
#include "lists.hpp"
#include "memory.hpp"
#include "modules.hpp"

#include <array>
#include <mutex>

using namespace standin;

namespace {

using Range = std::array<size_t, 3>;

enum class Kind { value, pointer, local };

struct Argument {
  Kind kind;
  bool is_set = false;
  std::string value = {}; // The bytes of an argument passed by value,
  void *pointer = nullptr; // or a global or constant pointer,
  size_t local_size = 0;   // or the size of a local array.
};

struct Settings {
  std::vector<Argument> arguments;
  Range group_size{1, 1, 1};
  Range offset{0, 0, 0};
};

// The OpenCL kernel, shared by a handle and by the launches that may outlive it.
struct Code {
  explicit Code(cl_kernel kernel) : kernel(kernel) {}
  ~Code() { cl().clReleaseKernel(kernel); }

  // A binary keeps no argument information, but each kind reacts differently to a null value.
  Kind kind_of(cl_uint index) {
    if (cl().clSetKernelArg(kernel, index, 1, nullptr) == CL_SUCCESS)
      return Kind::local;
    const bool takes_null = cl().clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr) == CL_SUCCESS;
    return takes_null ? Kind::pointer : Kind::value;
  }

  cl_int set(cl_uint index, const Argument &argument) {
    if (argument.kind == Kind::value)
      return cl().clSetKernelArg(kernel, index, argument.value.size(), argument.value.data());
    if (argument.kind == Kind::local)
      return cl().clSetKernelArg(kernel, index, std::max<size_t>(argument.local_size, 1), nullptr);
    return cl().clSetKernelArgSVMPointer(kernel, index, argument.pointer);
  }

  template <class Value> Value group_info(cl_kernel_work_group_info name) const {
    Value value{};
    cl().clGetKernelWorkGroupInfo(kernel, cl().device, name, sizeof value, &value, nullptr);
    return value;
  }

  size_t sub_group_info(cl_kernel_sub_group_info name) const {
    const size_t group_size = MAX_GROUP_SIZE;
    size_t value = 0;
    cl().clGetKernelSubGroupInfo(kernel, cl().device, name, sizeof group_size, &group_size,
                                 sizeof value, &value, nullptr);
    return value;
  }

  const cl_kernel kernel;
  std::mutex mutex; // Held from setting the arguments until OpenCL has taken them.
};

void run(Code &code, const Settings &settings, const Range &global_size) {
  thread_local const cl_command_queue queue =
      cl().clCreateCommandQueueWithProperties(cl().context, cl().device, nullptr, nullptr);
  {
    std::lock_guard lock(code.mutex);
    for (cl_uint index = 0; index < settings.arguments.size(); ++index)
      require(code.set(index, settings.arguments[index]), "clSetKernelArg");
    require(cl().clEnqueueNDRangeKernel(queue, code.kernel, 3, settings.offset.data(),
                                        global_size.data(), settings.group_size.data(), 0, nullptr,
                                        nullptr),
            "clEnqueueNDRangeKernel");
  }
  require(cl().clFinish(queue), "clFinish");
}

uint32_t largest_divisor(uint32_t number, uint32_t limit) {
  uint32_t divisor = std::min(number, limit);
  while (number % divisor)
    --divisor;
  return divisor;
}

} // namespace

struct _ze_kernel_handle_t {
  std::shared_ptr<Code> code;
  Range required_size;      // Zeroes, unless the kernel demands one group size.
  size_t static_local_size; // Local memory that the kernel declares itself.
  Settings settings = {};

  size_t local_size() const {
    size_t size = static_local_size;
    for (const Argument &argument : settings.arguments)
      size += argument.local_size;
    return size;
  }
};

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

  const auto code = std::make_shared<Code>(kernel);
  *handle = new _ze_kernel_handle_t{code,
                                    code->group_info<Range>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
                                    code->group_info<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE)};
  cl_uint count = 0;
  cl().clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  for (cl_uint index = 0; index < count; ++index)
    (*handle)->settings.arguments.push_back({code->kind_of(index)});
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
  const Code &code = *kernel->code;
  auto &out = cleared(*properties);
  out.numKernelArgs = kernel->settings.arguments.size();
  out.requiredGroupSizeX = kernel->required_size[0];
  out.requiredGroupSizeY = kernel->required_size[1];
  out.requiredGroupSizeZ = kernel->required_size[2];
  out.requiredSubgroupSize = code.sub_group_info(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL);
  out.maxSubgroupSize = code.sub_group_info(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
  out.maxNumSubgroups = code.sub_group_info(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE);
  out.localMemSize = kernel->local_size();
  out.privateMemSize = code.group_info<cl_ulong>(CL_KERNEL_PRIVATE_MEM_SIZE);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                     const void *value) {
  if (index >= kernel->settings.arguments.size())
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  Argument argument{kernel->settings.arguments[index].kind, true};
  if (argument.kind == Kind::local) {
    argument.local_size = size;
  } else if (argument.kind == Kind::value) {
    argument.value.resize(size);
    if (value)
      std::memcpy(argument.value.data(), value, size);
    std::lock_guard lock(kernel->code->mutex);
    if (kernel->code->set(index, argument) != CL_SUCCESS) // Only OpenCL knows the right size.
      return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  } else if (value) {
    if (size != sizeof argument.pointer)
      return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    std::memcpy(&argument.pointer, value, size);
  }
  kernel->settings.arguments[index] = argument;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  const Range size{x, y, z};
  const bool fits = std::max({x, y, z}) <= MAX_GROUP_SIZE && x * y * z <= MAX_GROUP_SIZE;
  if (!x || !y || !z)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!fits || (kernel->required_size[0] && size != kernel->required_size))
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  kernel->settings.group_size = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t kernel, uint32_t global_x,
                                     uint32_t global_y, uint32_t global_z, uint32_t *x, uint32_t *y,
                                     uint32_t *z) {
  if (!global_x || !global_y || !global_z)
    return ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
  const Range &required = kernel->required_size;
  *x = required[0] ? required[0] : largest_divisor(global_x, MAX_GROUP_SIZE);
  *y = required[0] ? required[1] : largest_divisor(global_y, MAX_GROUP_SIZE / *x);
  *z = required[0] ? required[2] : largest_divisor(global_z, MAX_GROUP_SIZE / *x / *y);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                       uint32_t z) {
  kernel->settings.offset = {x, y, z};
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

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
                                            ze_kernel_handle_t kernel,
                                            const ze_group_count_t *groups,
                                            ze_event_handle_t signal, uint32_t wait_count,
                                            ze_event_handle_t *waits) {
  const Settings &settings = kernel->settings;
  if (kernel->required_size[0] && settings.group_size != kernel->required_size)
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  if (kernel->local_size() > MAX_LOCAL_MEMORY)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  std::vector<std::shared_ptr<const void>> pins;
  for (const Argument &argument : settings.arguments) {
    if (!argument.is_set)
      return refuse("a launch with an argument that was never set");
    pins.push_back(pin(argument.pointer));
  }
  const Range global_size{groups->groupCountX * settings.group_size[0],
                          groups->groupCountY * settings.group_size[1],
                          groups->groupCountZ * settings.group_size[2]};
  return append(list, UNORDERED, {signal, wait_count, waits},
                [code = kernel->code, settings, global_size, pins] {
                  run(*code, settings, global_size);
                });
}

// OpenCL does not promise that two groups run at the same time, so the limit is one.
ze_result_t zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t, uint32_t *count) {
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t list,
                                                       ze_kernel_handle_t kernel,
                                                       const ze_group_count_t *groups,
                                                       ze_event_handle_t signal,
                                                       uint32_t wait_count,
                                                       ze_event_handle_t *waits) {
  if (std::max({groups->groupCountX, groups->groupCountY, groups->groupCountZ}) > 1)
    return refuse("a cooperative launch of several groups");
  return zeCommandListAppendLaunchKernel(list, kernel, groups, signal, wait_count, waits);
}

} // extern "C"
