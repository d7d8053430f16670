// A kernel works on a copy of each image, since OpenCL has no swizzles: the copy has them applied.
#include "image_arguments.hpp"
#include "samplers.hpp"

namespace standin::image_arguments {
namespace {

using images::Format;
using images::Image;

// OpenCL's name for a format's channels, or zero, and the bits that mean one.
struct ChannelType {
  cl_channel_type name;
  uint32_t one;
};

ChannelType channel_type(const Format &format) {
  // By Level Zero's type, and for 1, 2 and 4 bytes.
  static constexpr ChannelType TYPES[][3] = {
      {{CL_UNSIGNED_INT8, 1}, {CL_UNSIGNED_INT16, 1}, {CL_UNSIGNED_INT32, 1}},
      {{CL_SIGNED_INT8, 1}, {CL_SIGNED_INT16, 1}, {CL_SIGNED_INT32, 1}},
      {{CL_UNORM_INT8, 0xff}, {CL_UNORM_INT16, 0xffff}, {}},
      {{CL_SNORM_INT8, 0x7f}, {CL_SNORM_INT16, 0x7fff}, {}},
      {{}, {CL_HALF_FLOAT, 0x3c00}, {CL_FLOAT, 0x3f800000}},
  };
  const size_t type = format.described.type;
  return type < std::size(TYPES) ? TYPES[type][format.channel_size / 2] : ChannelType{};
}

// What the kernel finds in each channel of its copy: a stored channel, or a constant. R, G, B and A name
// the stored channels in their order. A colour that is not stored is zero, and alpha one.
constexpr int ZERO = -1, ONE = -2;

std::vector<int> sources(const Format &format) {
  std::vector<int> channels;
  const auto &described = format.described;
  for (const size_t swizzle : {described.x, described.y, described.z, described.w}) {
    const bool is_one = swizzle == ZE_IMAGE_FORMAT_SWIZZLE_1 || swizzle == ZE_IMAGE_FORMAT_SWIZZLE_A;
    channels.push_back(swizzle < format.channels ? static_cast<int>(swizzle) : is_one ? ONE : ZERO);
  }
  // With fewer channels, OpenCL gives the border too an alpha of one.
  if (channels[2] == ZERO && channels[3] == ONE)
    channels.resize(channels[1] == ZERO ? 1 : 2);
  return channels;
}

// Calls `visit` for each channel of the copy, with its offset there, its source, and the stored pixel.
template <class Visit> void each_channel(const Image &image, Visit visit) {
  const std::vector<int> channels = sources(image.format);
  size_t offset = 0;
  for (size_t z = 0; z < image.extent[2]; ++z)
    for (size_t y = 0; y < image.extent[1]; ++y)
      for (size_t x = 0; x < image.extent[0]; ++x)
        for (const int source : channels) {
          visit(offset, source, image.pixels.at(x, y, z));
          offset += image.format.channel_size;
        }
}

std::string swizzled(const Image &image) {
  const size_t size = image.format.channel_size;
  const uint32_t one = channel_type(image.format).one;
  const auto [width, height, depth] = image.extent;
  std::string bytes(width * height * depth * sources(image.format).size() * size, '\0');
  each_channel(image, [&](size_t offset, int source, const char *pixel) {
    if (source != ZERO)
      std::memcpy(&bytes[offset], source == ONE ? static_cast<const void *>(&one) : pixel + source * size, size);
  });
  return bytes;
}

cl_mem opencl_image(const Image &image, void *bytes) {
  static constexpr cl_mem_object_type TYPES[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
                                                 CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,
                                                 CL_MEM_OBJECT_IMAGE3D};
  static constexpr cl_channel_order ORDERS[] = {CL_R, CL_RG, CL_RGBA};
  const cl_image_format format{ORDERS[sources(image.format).size() / 2], channel_type(image.format).name};
  cl_image_desc desc{};
  desc.image_type = TYPES[image.type];
  desc.image_width = image.extent[0];
  desc.image_height = image.extent[1];
  desc.image_depth = image.extent[2];
  desc.image_array_size = image.extent[image.type == ZE_IMAGE_TYPE_1DARRAY ? 1 : 2];
  cl_int status;
  const cl_mem native = cl().clCreateImage(cl().context, CL_MEM_COPY_HOST_PTR, &format, &desc, bytes, &status);
  require(status, "clCreateImage");
  return native;
}

// The object whose handle `value` points to, or null if there is none.
template <class Object> const Object *object_at(const void *value) {
  const Object *object = value ? *static_cast<Object *const *>(value) : nullptr;
  return object && !Graves<Object>::hold(object) ? object : nullptr;
}

} // namespace

ze_result_t set(Argument &argument, const void *value) {
  if (argument.kind == Argument::SAMPLER) {
    const auto *sampler = object_at<_ze_sampler_handle_t>(value);
    if (!sampler)
      return misuse("a null or destroyed sampler as an argument", ZE_RESULT_ERROR_INVALID_ARGUMENT);
    argument.sampler = sampler->desc;
  } else {
    const auto *handle = object_at<_ze_image_handle_t>(value);
    if (!handle)
      return misuse("a null or destroyed image as an argument", ZE_RESULT_ERROR_INVALID_ARGUMENT);
    if (const ze_result_t error = handle->usable())
      return error;
    if (!channel_type(handle->image.format).name)
      return ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT;
    argument.image = handle->image;
  }
  argument.is_set = true;
  return ZE_RESULT_SUCCESS;
}

cl_int Staged::pass(cl_kernel kernel, cl_uint index, const Image &image) {
  Copy &copy = copies.emplace_back(Copy{image, swizzled(image), nullptr});
  const cl_mem native = opencl_image(image, copy.before.data());
  copy.native.reset(native, cl().clReleaseMemObject);
  return cl().clSetKernelArg(kernel, index, sizeof native, &native);
}

// With no addressing, Intel's GPUs show the border. They wrap only normalized coordinates.
cl_int Staged::pass(cl_kernel kernel, cl_uint index, const ze_sampler_desc_t &sampler) {
  static constexpr cl_addressing_mode MODES[] = {CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_CLAMP_TO_EDGE,
                                                 CL_ADDRESS_CLAMP, CL_ADDRESS_MIRRORED_REPEAT};
  cl_addressing_mode mode = MODES[sampler.addressMode];
  if (!sampler.isNormalized && mode != CL_ADDRESS_CLAMP)
    mode = CL_ADDRESS_CLAMP_TO_EDGE;
  const bool linear = sampler.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR;
  cl_int status;
  const cl_sampler native = cl().clCreateSampler(cl().context, sampler.isNormalized, mode,
                                                 linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
  require(status, "clCreateSampler");
  samplers.emplace_back(native, cl().clReleaseSampler);
  return cl().clSetKernelArg(kernel, index, sizeof native, &native);
}

// Only what changed is written, since other commands may be using the rest of the image.
void Staged::write_back(cl_command_queue queue) const {
  for (const Copy &copy : copies) {
    const size_t origin[3] = {}, size = copy.image.format.channel_size;
    std::string after(copy.before.size(), '\0');
    require(cl().clEnqueueReadImage(queue, copy.native.get(), CL_TRUE, origin, copy.image.extent.data(), 0, 0,
                                    after.data(), 0, nullptr, nullptr),
            "clEnqueueReadImage");
    each_channel(copy.image, [&](size_t offset, int source, char *pixel) {
      if (source >= 0 && after.compare(offset, size, copy.before, offset, size) != 0)
        after.copy(pixel + source * size, size, offset);
    });
  }
}

} // namespace standin::image_arguments
