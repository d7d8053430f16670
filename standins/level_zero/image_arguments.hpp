// Images and samplers as the arguments of a kernel.
#pragma once

#include "kernels.hpp"

#include <list>

namespace standin::image_arguments {

// `value` points to a handle.
ze_result_t set(Argument &argument, const void *value);

// The OpenCL images and samplers that stand for those of one launch, while it runs.
class Staged {
public:
  cl_int pass(cl_kernel kernel, cl_uint index, const images::Image &image);
  cl_int pass(cl_kernel kernel, cl_uint index, const ze_sampler_desc_t &sampler);

  // Gives the images the pixels that the kernel changed.
  void write_back(cl_command_queue queue) const;

private:
  struct Copy {
    images::Image image;
    std::string before; // As the kernel sees the pixels, with no padding.
    std::shared_ptr<_cl_mem> native;
  };
  std::list<Copy> copies;
  std::list<std::shared_ptr<_cl_sampler>> samplers;
};

} // namespace standin::image_arguments
