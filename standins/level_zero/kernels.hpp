#pragma once

#include "images.hpp"
#include "modules.hpp"

#include <array>
#include <mutex>

namespace standin {

using Range = std::array<size_t, 3>;

struct Argument {
  enum Kind { VALUE, POINTER, LOCAL, IMAGE, SAMPLER } kind;
  size_t size;            // Of the value, the pointer, the handle or the local array.
  std::string bytes = {}; // Of the value or the pointer.
  bool is_set = false;
  std::shared_ptr<const void> pinned = nullptr;
  std::optional<images::Image> image = {};
  std::optional<ze_sampler_desc_t> sampler = {};

  void *pointer() const {
    void *address;
    std::memcpy(&address, bytes.data(), sizeof address);
    return address;
  }
};

// An OpenCL kernel, shared by a handle and by the launches that may outlive it.
struct Code {
  explicit Code(cl_kernel kernel) : kernel(kernel) {}
  ~Code() { cl().clReleaseKernel(kernel); }

  const cl_kernel kernel;
  std::mutex mutex; // Held from setting the arguments until OpenCL has taken them.
};

} // namespace standin

// A launch keeps a copy of this, so later changes to the kernel do not reach it.
struct _ze_kernel_handle_t {
  std::shared_ptr<standin::Code> code;
  standin::Range required_size; // Zeroes, unless the kernel demands one group size.
  size_t static_local_size;     // Local memory that the kernel declares itself.
  std::vector<standin::Argument> arguments = {};
  standin::Range group_size{1, 1, 1};
  standin::Range offset{0, 0, 0};
  ze_device_handle_t device = nullptr;

  size_t local_size() const {
    size_t size = static_local_size;
    for (const auto &argument : arguments)
      size += argument.kind == standin::Argument::LOCAL ? argument.size : 0;
    return size;
  }
};
