// Copies between images, and between an image and memory.
#include "features.hpp"
#include "images.hpp"
#include "lists.hpp"
#include "memory.hpp"

using namespace standin;

namespace standin::image_copies {
namespace {

using images::Extent;
using images::Pixels;

const Extension EXTENSION{"ZE_extension_image_copy"};

// The part of an image that a copy uses.
struct Part {
  Pixels pixels; // From the region's origin.
  Extent extent;
  size_t size_in_memory; // Of a pixel.
};

// A null region is the whole image.
ze_result_t select(ze_image_handle_t handle, const ze_image_region_t *region, Part &part) {
  if (const ze_result_t error = handle->usable())
    return error;
  const images::Image *image = &handle->image;
  part = {image->pixels, image->extent, image->format.channels * image->format.channel_size};
  if (!region)
    return ZE_RESULT_SUCCESS;
  const Extent origin{region->originX, region->originY, region->originZ};
  part.extent = {region->width, region->height, region->depth};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!part.extent[axis])
      return misuse("an empty region of an image", ZE_RESULT_ERROR_INVALID_ARGUMENT);
    if (origin[axis] + part.extent[axis] > image->extent[axis])
      return misuse("a region that leaves its image", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
  part.pixels.start = image->pixels.at(origin[0], origin[1], origin[2]);
  return ZE_RESULT_SUCCESS;
}

// Pixels differ in size where an image stores three channels as four.
void copy(const Pixels &to, const Pixels &from, const Extent &extent) {
  const size_t run = to.size == from.size ? extent[0] : 1;
  for (size_t z = 0; z < extent[2]; ++z)
    for (size_t y = 0; y < extent[1]; ++y)
      for (size_t x = 0; x < extent[0]; x += run)
        std::memmove(to.at(x, y, z), from.at(x, y, z), run * std::min(to.size, from.size));
}

ze_result_t between_images(ze_command_list_handle_t list, ze_image_handle_t to_image,
                           ze_image_handle_t from_image, const ze_image_region_t *to_region,
                           const ze_image_region_t *from_region, Events events) {
  Part to, from;
  if (const ze_result_t error = select(from_image, from_region, from))
    return error;
  if (const ze_result_t error = select(to_image, to_region, to))
    return error;
  if (to.extent != from.extent)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (to.pixels.size != from.pixels.size)
    return misuse("a copy between images whose pixels differ in size", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return append(list, UNORDERED, events, [=] { copy(to.pixels, from.pixels, to.extent); });
}

enum Direction { TO_MEMORY, FROM_MEMORY };

// A pitch of zero means no padding. The layers of a 1D array are rows.
ze_result_t with_memory(ze_command_list_handle_t list, Direction direction, ze_image_handle_t image,
                        const ze_image_region_t *region, const void *pointer, size_t row_pitch,
                        size_t slice_pitch, Events events) {
  Part part;
  if (const ze_result_t error = select(image, region, part))
    return error;
  if (!pointer)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (part.size_in_memory != part.pixels.size && !list->engines.compute)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE; // Only a kernel can widen three channels to four.
  const size_t row = part.extent[0] * part.size_in_memory;
  row_pitch = row_pitch ? row_pitch : row;
  slice_pitch = slice_pitch ? slice_pitch : row_pitch * part.extent[1];
  if (row_pitch < row || (part.extent[2] > 1 && slice_pitch < row_pitch * part.extent[1]))
    return misuse("a pitch that is less than its region", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  const Pixels memory{static_cast<char *>(const_cast<void *>(pointer)), part.size_in_memory, row_pitch,
                      slice_pitch, pin(pointer)};
  return append(list, UNORDERED, events, [=] {
    direction == TO_MEMORY ? copy(memory, part.pixels, part.extent) : copy(part.pixels, memory, part.extent);
  });
}

} // namespace
} // namespace standin::image_copies

extern "C" {

ze_result_t zeCommandListAppendImageCopy(ze_command_list_handle_t list, ze_image_handle_t to,
                                         ze_image_handle_t from, ze_event_handle_t signal,
                                         uint32_t wait_count, ze_event_handle_t *waits) {
  return image_copies::between_images(list, to, from, nullptr, nullptr, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyRegion(ze_command_list_handle_t list, ze_image_handle_t to,
                                               ze_image_handle_t from, const ze_image_region_t *to_region,
                                               const ze_image_region_t *from_region, ze_event_handle_t signal,
                                               uint32_t wait_count, ze_event_handle_t *waits) {
  return image_copies::between_images(list, to, from, to_region, from_region, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyToMemory(ze_command_list_handle_t list, void *to,
                                                 ze_image_handle_t from, const ze_image_region_t *region,
                                                 ze_event_handle_t signal, uint32_t wait_count,
                                                 ze_event_handle_t *waits) {
  using namespace image_copies;
  return with_memory(list, TO_MEMORY, from, region, to, 0, 0, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyFromMemory(ze_command_list_handle_t list, ze_image_handle_t to,
                                                   const void *from, const ze_image_region_t *region,
                                                   ze_event_handle_t signal, uint32_t wait_count,
                                                   ze_event_handle_t *waits) {
  using namespace image_copies;
  return with_memory(list, FROM_MEMORY, to, region, from, 0, 0, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyToMemoryExt(ze_command_list_handle_t list, void *to,
                                                    ze_image_handle_t from, const ze_image_region_t *region,
                                                    uint32_t row_pitch, uint32_t slice_pitch,
                                                    ze_event_handle_t signal, uint32_t wait_count,
                                                    ze_event_handle_t *waits) {
  using namespace image_copies;
  return with_memory(list, TO_MEMORY, from, region, to, row_pitch, slice_pitch, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyFromMemoryExt(ze_command_list_handle_t list, ze_image_handle_t to,
                                                      const void *from, const ze_image_region_t *region,
                                                      uint32_t row_pitch, uint32_t slice_pitch,
                                                      ze_event_handle_t signal, uint32_t wait_count,
                                                      ze_event_handle_t *waits) {
  using namespace image_copies;
  return with_memory(list, FROM_MEMORY, to, region, from, row_pitch, slice_pitch,
                     {signal, wait_count, waits});
}

} // extern "C"
