// Images and their views. The pixels lie in rows, with no tiling.
#include "images.hpp"
#include "features.hpp"

#include <cstdlib>
#include <functional>

using namespace standin;

namespace standin::images {
namespace {

const Extension EXTENSIONS[] = {{"ZE_extension_image_view"}, {"ZE_experimental_image_view"}};

constexpr uint32_t STYPE_LINEAR_LIMITS = 0x2001d;
constexpr uint32_t STYPE_PITCH_LIMITS = 0x20038;
constexpr uint32_t LAYOUT_8_8_8 = 43, LAYOUT_16_16_16 = 44, LAYOUT_32_32_32 = 45;

struct TwoLimits : ze_base_properties_t {
  size_t first, second;
};

// Intel's driver takes any type with these layouts, and objects only when a kernel is given the image.
ze_result_t read_format(const ze_image_format_t &described, Format &format) {
  const auto is = [&](size_t channels, size_t channel_size) {
    format = {described, channels, channel_size};
    return ZE_RESULT_SUCCESS;
  };
  switch (static_cast<uint32_t>(described.layout)) {
  case ZE_IMAGE_FORMAT_LAYOUT_8: return is(1, 1);
  case ZE_IMAGE_FORMAT_LAYOUT_16: return is(1, 2);
  case ZE_IMAGE_FORMAT_LAYOUT_32: return is(1, 4);
  case ZE_IMAGE_FORMAT_LAYOUT_8_8: return is(2, 1);
  case ZE_IMAGE_FORMAT_LAYOUT_16_16: return is(2, 2);
  case ZE_IMAGE_FORMAT_LAYOUT_32_32: return is(2, 4);
  case ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8: return is(4, 1);
  case ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16: return is(4, 2);
  case ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32: return is(4, 4);
  case LAYOUT_8_8_8:
  case LAYOUT_16_16_16: // The driver stores a fourth channel, and has its own idea of the swizzle.
    format = {{described.layout, described.type, ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
               ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_1},
              3, described.layout - LAYOUT_8_8_8 + size_t{1}};
    return ZE_RESULT_SUCCESS;
  case LAYOUT_32_32_32: return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  default: return refuse("packed and media image layouts");
  }
}

// Fills in all but the place of the pixels.
ze_result_t describe(const ze_image_desc_t &desc, Image &image) {
  if (const ze_result_t error = read_format(desc.format, image.format))
    return error;
  switch (image.type = desc.type) {
  case ZE_IMAGE_TYPE_1D: image.extent = {desc.width, 1, 1}; break;
  case ZE_IMAGE_TYPE_1DARRAY: image.extent = {desc.width, desc.arraylevels, 1}; break;
  case ZE_IMAGE_TYPE_2D: image.extent = {desc.width, desc.height, 1}; break;
  case ZE_IMAGE_TYPE_2DARRAY: image.extent = {desc.width, desc.height, desc.arraylevels}; break;
  case ZE_IMAGE_TYPE_3D: image.extent = {desc.width, desc.height, desc.depth}; break;
  case ZE_IMAGE_TYPE_BUFFER: return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  default: return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  for (size_t &side : image.extent)
    side = std::max<size_t>(side, 1);
  // The driver does not compare an image with the limits that it advertises, and may crash.
  const size_t side = desc.type == ZE_IMAGE_TYPE_3D ? MAX_SIDE_3D : MAX_SIDE;
  const Extent most{side, desc.type == ZE_IMAGE_TYPE_1DARRAY ? MAX_LAYERS : side, MAX_LAYERS};
  if (!std::equal(most.begin(), most.end(), image.extent.begin(), std::greater_equal()))
    return misuse("an image beyond the device's limits", ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  const size_t pixel = image.format.stored_size(), row = image.extent[0] * pixel;
  image.pixels = {nullptr, pixel, row, row * image.extent[1], nullptr};
  return ZE_RESULT_SUCCESS;
}

bool allocate(Image &image) {
  const size_t depth = image.extent[2];
  if (depth * image.pixels.slice_pitch > MEMORY_SIZE)
    return false;
  image.pixels.start = static_cast<char *>(std::calloc(depth, image.pixels.slice_pitch));
  image.pixels.owner = std::shared_ptr<void>(image.pixels.start, std::free);
  return image.pixels.start;
}

ze_result_t create_view(ze_context_handle_t context, const ze_image_desc_t &desc, ze_image_handle_t viewed,
                        ze_image_handle_t *handle) {
  if (const ze_result_t error = viewed->usable())
    return error;
  Image view;
  Requests requests;
  if (const ze_result_t error = describe(desc, view))
    return error;
  if (const ze_result_t error = read_extensions(context, desc.pNext, view, requests))
    return error;
  if (requests.pixels)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const Image &whole = viewed->image;
  if (view.extent[0] * view.pixels.size > whole.extent[0] * whole.pixels.size ||
      view.extent[1] > whole.extent[1] || view.extent[2] > whole.extent[2])
    return misuse("a view that is larger than its image", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  view.pixels = whole.pixels;
  view.pixels.size = view.format.stored_size();
  *handle = new _ze_image_handle_t{view, requests.device_offset, viewed->alive, true};
  return ZE_RESULT_SUCCESS;
}

} // namespace
} // namespace standin::images

extern "C" {

ze_result_t zeDeviceGetImageProperties(ze_device_handle_t, ze_device_image_properties_t *properties) {
  using namespace images;
  auto &out = cleared(*properties);
  out.maxImageDims1D = out.maxImageDims2D = MAX_SIDE;
  out.maxImageDims3D = MAX_SIDE_3D;
  out.maxImageArraySlices = MAX_LAYERS;
  out.maxImageBufferSize = MAX_ALLOCATION / 16; // In the largest pixels.
  out.maxSamplers = 16;
  out.maxReadImageArgs = out.maxWriteImageArgs = 128;
  if (auto *sides = find_extension<TwoLimits>(out.pNext, STYPE_LINEAR_LIMITS))
    sides->first = sides->second = MAX_SIDE;
  if (auto *pitch = find_extension<TwoLimits>(out.pNext, STYPE_PITCH_LIMITS))
    pitch->first = PITCH_ALIGNMENT, pitch->second = MAX_PITCH;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageCreate(ze_context_handle_t context, ze_device_handle_t, const ze_image_desc_t *desc,
                          ze_image_handle_t *handle) {
  images::Image image;
  images::Requests requests;
  if (const ze_result_t error = images::describe(*desc, image))
    return error;
  if (const ze_result_t error = images::read_extensions(context, desc->pNext, image, requests))
    return error;
  if (requests.pixels)
    image.pixels = *requests.pixels;
  else if (!images::allocate(image))
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  *handle = new _ze_image_handle_t{image, requests.device_offset, std::make_shared<bool>(true), false};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageViewCreateExt(ze_context_handle_t context, ze_device_handle_t, const ze_image_desc_t *desc,
                                 ze_image_handle_t image, ze_image_handle_t *view) {
  return images::create_view(context, *desc, image, view);
}

ze_result_t zeImageViewCreateExp(ze_context_handle_t context, ze_device_handle_t, const ze_image_desc_t *desc,
                                 ze_image_handle_t image, ze_image_handle_t *view) {
  return images::create_view(context, *desc, image, view);
}

// A view may be destroyed after its image.
ze_result_t zeImageDestroy(ze_image_handle_t image) {
  if (!image->is_view)
    *image->alive = false;
  return destroy(image);
}

ze_result_t zeContextMakeImageResident(ze_context_handle_t, ze_device_handle_t, ze_image_handle_t image) {
  return image->usable();
}

ze_result_t zeContextEvictImage(ze_context_handle_t, ze_device_handle_t, ze_image_handle_t image) {
  return image->usable();
}

} // extern "C"
