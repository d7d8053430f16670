// Kernel launches, and changes to the launches that a regular list has recorded.
#include "devices.hpp"
#include "image_arguments.hpp"
#include "kernels.hpp"
#include "lists.hpp"

using namespace standin;

struct standin::Launch {
  _ze_kernel_handle_t kernel;
  ze_group_count_t groups;
};

struct Triple {
  uint32_t x, y, z;
};

namespace {

// A change to a launch in flight is the caller's error. This keeps it from being a crash as well.
std::mutex launches_mutex;

// The descriptions of a change, laid out as in the mutable command list extension.
struct Change : ze_base_desc_t {
  uint64_t command_id;
};
struct ArgumentChange : Change {
  uint32_t index;
  size_t size;
  const void *value;
};
struct GroupCountChange : Change {
  const ze_group_count_t *groups;
};
struct TripleChange : Change {
  Triple to;
};

cl_int pass(cl_kernel kernel, cl_uint index, const Argument &argument, image_arguments::Staged &staged) {
  if (argument.image)
    return staged.pass(kernel, index, *argument.image);
  if (argument.sampler)
    return staged.pass(kernel, index, *argument.sampler);
  if (argument.kind == Argument::VALUE)
    return cl().clSetKernelArg(kernel, index, argument.size, argument.bytes.data());
  if (argument.kind == Argument::LOCAL)
    return cl().clSetKernelArg(kernel, index, std::max<size_t>(argument.size, 1), nullptr);
  return cl().clSetKernelArgSVMPointer(kernel, index, argument.pointer());
}

Launch snapshot(const Launch &launch) {
  std::lock_guard lock(launches_mutex);
  return launch;
}

void run(const Launch &launch) {
  thread_local const cl_command_queue queue =
      cl().clCreateCommandQueueWithProperties(cl().context, cl().device, nullptr, nullptr);
  const auto &[kernel, groups] = launch;
  const Range global_size{groups.groupCountX * kernel.group_size[0],
                          groups.groupCountY * kernel.group_size[1],
                          groups.groupCountZ * kernel.group_size[2]};
  image_arguments::Staged staged;
  {
    std::lock_guard lock(kernel.code->mutex);
    for (cl_uint index = 0; index < kernel.arguments.size(); ++index)
      require(pass(kernel.code->kernel, index, kernel.arguments[index], staged), "clSetKernelArg");
    require(cl().clEnqueueNDRangeKernel(queue, kernel.code->kernel, 3, kernel.offset.data(),
                                        global_size.data(), kernel.group_size.data(), 0, nullptr,
                                        nullptr),
            "clEnqueueNDRangeKernel");
  }
  require(cl().clFinish(queue), "clFinish");
  staged.write_back(queue);
}

ze_result_t append_launch(ze_command_list_handle_t list, const _ze_kernel_handle_t &kernel,
                          const ze_group_count_t &groups, bool cooperative, Events events) {
  if (!list->engines.compute)
    return misuse("a kernel on a copy engine", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (kernel.device->root() != list->device->root())
    return misuse("a kernel of another device", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (kernel.required_size[0] && kernel.group_size != kernel.required_size)
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  if (kernel.local_size() > MAX_LOCAL_MEMORY)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  if (cooperative && std::max({groups.groupCountX, groups.groupCountY, groups.groupCountZ}) > 1)
    return refuse("a cooperative launch of several groups");
  for (const Argument &argument : kernel.arguments)
    if (!argument.is_set)
      return misuse("a launch with an argument that was never set", ZE_RESULT_ERROR_INVALID_ARGUMENT);

  const auto launch = std::make_shared<Launch>(Launch{kernel, groups});
  if (const ze_result_t error = append(list, UNORDERED, events, [launch] { run(snapshot(*launch)); }))
    return error;
  if (auto *launches = recorded_launches(list))
    launches->push_back(launch);
  return ZE_RESULT_SUCCESS;
}

// A command's id is the number of launches recorded before it.
ze_result_t next_command_id(ze_command_list_handle_t list, uint64_t *id) {
  const auto *launches = recorded_launches(list);
  if (!launches)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  *id = launches->size();
  return ZE_RESULT_SUCCESS;
}

Launch *find_launch(ze_command_list_handle_t list, uint64_t command_id) {
  const auto *launches = recorded_launches(list);
  return launches && command_id < launches->size() ? (*launches)[command_id].get() : nullptr;
}

ze_result_t apply(const Change &change, Launch &launch) {
  switch (static_cast<uint32_t>(change.stype)) {
  case STYPE_MUTABLE_ARGUMENT: {
    const auto &argument = static_cast<const ArgumentChange &>(change);
    return zeKernelSetArgumentValue(&launch.kernel, argument.index, argument.size, argument.value);
  }
  case STYPE_MUTABLE_GROUP_COUNT:
    launch.groups = *static_cast<const GroupCountChange &>(change).groups;
    return ZE_RESULT_SUCCESS;
  case STYPE_MUTABLE_GROUP_SIZE: {
    const auto [x, y, z] = static_cast<const TripleChange &>(change).to;
    return zeKernelSetGroupSize(&launch.kernel, x, y, z);
  }
  case STYPE_MUTABLE_OFFSET: {
    const auto [x, y, z] = static_cast<const TripleChange &>(change).to;
    return zeKernelSetGlobalOffsetExp(&launch.kernel, x, y, z);
  }
  default:
    return refuse("this change to a recorded command");
  }
}

} // namespace

extern "C" {

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
                                            ze_kernel_handle_t kernel,
                                            const ze_group_count_t *groups,
                                            ze_event_handle_t signal, uint32_t wait_count,
                                            ze_event_handle_t *waits) {
  return append_launch(list, *kernel, *groups, false, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t list,
                                                       ze_kernel_handle_t kernel,
                                                       const ze_group_count_t *groups,
                                                       ze_event_handle_t signal,
                                                       uint32_t wait_count,
                                                       ze_event_handle_t *waits) {
  return append_launch(list, *kernel, *groups, true, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendLaunchKernelWithArguments(ze_command_list_handle_t list,
                                                         ze_kernel_handle_t handle, ze_group_count_t groups,
                                                         Triple size, void **values, const void *extensions,
                                                         ze_event_handle_t signal, uint32_t wait_count,
                                                         ze_event_handle_t *waits) {
  _ze_kernel_handle_t kernel = *handle;
  if (const ze_result_t error = zeKernelSetGroupSize(&kernel, size.x, size.y, size.z))
    return error;
  for (uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const Argument &argument = kernel.arguments[index];
    const bool local = argument.kind == Argument::LOCAL;
    const size_t size = local ? *static_cast<size_t *>(values[index]) : argument.size;
    if (const ze_result_t error = zeKernelSetArgumentValue(&kernel, index, size, local ? nullptr : values[index]))
      return error;
  }
  const bool cooperative = find_extension(extensions, STYPE_COOPERATIVE_LAUNCH);
  return append_launch(list, kernel, groups, cooperative, {signal, wait_count, waits});
}

ze_result_t zeCommandListGetNextCommandIdExp(ze_command_list_handle_t list, const void *, uint64_t *id) {
  return next_command_id(list, id);
}

ze_result_t zeCommandListGetNextCommandIdWithKernelsExp(ze_command_list_handle_t list, const void *, uint32_t,
                                                        ze_kernel_handle_t *, uint64_t *id) {
  return next_command_id(list, id);
}

ze_result_t zeCommandListUpdateMutableCommandsExp(ze_command_list_handle_t list, const ze_base_desc_t *desc) {
  std::lock_guard lock(launches_mutex);
  for (auto *change = static_cast<const Change *>(desc->pNext); change;
       change = static_cast<const Change *>(change->pNext)) {
    Launch *launch = find_launch(list, change->command_id);
    if (!launch)
      return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (const ze_result_t error = apply(*change, *launch))
      return error;
  }
  return ZE_RESULT_SUCCESS;
}

// The launch keeps its range. The caller goes on to set the new kernel's arguments.
ze_result_t zeCommandListUpdateMutableCommandKernelsExp(ze_command_list_handle_t list,
                                                        uint32_t count, uint64_t *command_ids,
                                                        ze_kernel_handle_t *kernels) {
  std::lock_guard lock(launches_mutex);
  for (uint32_t index = 0; index < count; ++index) {
    Launch *launch = find_launch(list, command_ids[index]);
    if (!launch)
      return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    _ze_kernel_handle_t replacement = *kernels[index];
    replacement.group_size = launch->kernel.group_size;
    replacement.offset = launch->kernel.offset;
    launch->kernel = replacement;
  }
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
