// Bindless images: device offsets, samplers that are part of an image, and pixels in the caller's memory.
// No kernel can use an offset, since the OpenCL driver lacks the SPIR-V extension for that.
#include "external_memory.hpp"
#include "features.hpp"
#include "images.hpp"
#include "memory.hpp"
#include "samplers.hpp"

#include <atomic>

namespace standin::images {
namespace {

const Extension BINDLESS{"ZE_experimental_bindless_image"};
const ExtensionFunction FUNCTIONS[] = {{"zeMemGetPitchFor2dImage"}, {"zeImageGetDeviceOffsetExp"}};

constexpr uint32_t STYPE_BINDLESS = 0x2001e, STYPE_PITCHED = 0x2001f, STYPE_CUSTOM_PITCH = 0x20042;
constexpr uint32_t FLAG_BINDLESS = 1 << 0, FLAG_SAMPLED = 1 << 1;

struct BindlessDesc : ze_base_desc_t {
  uint32_t flags;
};
struct PitchedDesc : ze_base_desc_t {
  void *pointer;
};
struct CustomPitchDesc : ze_base_desc_t {
  size_t row, slice;
};

constexpr uint64_t SLOT_SIZE = 256;
std::atomic<uint64_t> last_offset = 0;

size_t aligned_pitch(size_t row) { return (row + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT; }

bool is_understood(const void *chain) {
  for (auto *link = static_cast<const ze_base_desc_t *>(chain); link;
       link = static_cast<const ze_base_desc_t *>(link->pNext)) {
    const uint32_t known[] = {STYPE_BINDLESS, STYPE_PITCHED, STYPE_CUSTOM_PITCH, ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                              ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD};
    if (!std::count(std::begin(known), std::end(known), static_cast<uint32_t>(link->stype)))
      return false;
  }
  return true;
}

// The pixels must end within the `room` bytes at their start.
ze_result_t place(const Image &image, const Pixels &pixels, size_t room, Requests &requests) {
  const auto [width, height, depth] = image.extent;
  if (static_cast<size_t>(pixels.at(width, height - 1, depth - 1) - pixels.start) > room)
    return misuse("an image that is larger than its memory", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  requests.pixels = pixels;
  return ZE_RESULT_SUCCESS;
}

// Unless it is told another, the driver takes the pitch that zeMemGetPitchFor2dImage gives.
ze_result_t over_allocation(ze_context_handle_t context, void *pointer, const CustomPitchDesc *custom,
                            const Image &image, Requests &requests) {
  void *base;
  size_t size;
  if (zeMemGetAddressRange(context, pointer, &base, &size))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const size_t row = image.pixels.row_pitch, pitch = custom ? custom->row : aligned_pitch(row);
  if (pitch < row || pitch % PITCH_ALIGNMENT || pitch > MAX_PITCH)
    return misuse("an image with a pitch that the device does not allow", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  const size_t slice = custom && custom->slice ? custom->slice : pitch * image.extent[1];
  const Pixels pixels{static_cast<char *>(pointer), image.pixels.size, pitch, slice, pin(pointer)};
  return place(image, pixels, static_cast<char *>(base) + size - pixels.start, requests);
}

ze_result_t over_import(const ze_external_memory_import_fd_t &desc, const Image &image, Requests &requests) {
  std::shared_ptr<void> bytes;
  size_t size;
  if (desc.flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD && desc.flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF)
    return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  if (import_memory(desc, bytes, size))
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY; // The answer of Intel's driver.
  Pixels pixels = image.pixels;
  pixels.start = static_cast<char *>(bytes.get());
  pixels.owner = bytes;
  return place(image, pixels, size, requests);
}

ze_result_t pitch_of(size_t width, unsigned pixel_size, size_t *pitch) {
  if (pixel_size >= 32)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  // The driver has formats of 3 and 6 bytes, and rounds any other size down to a power of two.
  while (pixel_size != 3 && pixel_size != 6 && pixel_size & (pixel_size - 1))
    pixel_size &= pixel_size - 1;
  *pitch = aligned_pitch(width * pixel_size);
  return ZE_RESULT_SUCCESS;
}

} // namespace

ze_result_t read_extensions(ze_context_handle_t context, const void *chain, const Image &image,
                            Requests &requests) {
  if (!is_understood(chain))
    return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  const auto *bindless = find_extension<BindlessDesc>(chain, STYPE_BINDLESS);
  const auto *pitched = find_extension<PitchedDesc>(chain, STYPE_PITCHED);
  const auto *sampler = find_extension<ze_sampler_desc_t>(chain, ZE_STRUCTURE_TYPE_SAMPLER_DESC);
  const uint32_t flags = bindless ? bindless->flags : 0;
  if (flags & FLAG_BINDLESS)
    requests.device_offset = last_offset += SLOT_SIZE;
  else if (pitched || flags & FLAG_SAMPLED)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (flags & FLAG_SAMPLED && !sampler)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (flags & FLAG_SAMPLED && !_ze_sampler_handle_t{*sampler}.has_known_modes())
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY; // The answer of Intel's driver.

  if (const auto *imported = import_desc(chain))
    return over_import(*imported, image, requests);
  if (pitched && pitched->pointer)
    return over_allocation(context, pitched->pointer, find_extension<CustomPitchDesc>(chain, STYPE_CUSTOM_PITCH),
                           image, requests);
  return ZE_RESULT_SUCCESS;
}

} // namespace standin::images

extern "C" {

ze_result_t zeMemGetPitchFor2dImage(ze_context_handle_t, ze_device_handle_t, size_t width, size_t,
                                    unsigned pixel_size, size_t *pitch) {
  return standin::images::pitch_of(width, pixel_size, pitch);
}

ze_result_t zeImageGetDeviceOffsetExp(ze_image_handle_t image, uint64_t *offset) {
  if (!image->device_offset)
    return ZE_RESULT_ERROR_NOT_AVAILABLE;
  *offset = image->device_offset;
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
