// What images, their copies and kernels share.
#pragma once

#include "common.hpp"

#include <array>
#include <memory>
#include <optional>

namespace standin::images {

// Pixels along x, y and z. An array's layer is the coordinate after the image's own.
using Extent = std::array<size_t, 3>;

// The limits of Intel's GPUs.
constexpr uint32_t MAX_SIDE = 16384;
constexpr uint32_t MAX_SIDE_3D = 2048;
constexpr uint32_t MAX_LAYERS = 2048;
constexpr size_t PITCH_ALIGNMENT = 64;
constexpr size_t MAX_PITCH = 256 << 10;

struct Format {
  ze_image_format_t described;
  size_t channels;     // As memory shows them to a copy. Three are stored as four.
  size_t channel_size; // In bytes.

  size_t stored_channels() const { return channels == 3 ? 4 : channels; }
  size_t stored_size() const { return stored_channels() * channel_size; }
};

// Pixels in rows and slices: those of an image, or the memory at the other end of a copy.
struct Pixels {
  char *start;
  size_t size; // Of one pixel.
  size_t row_pitch;
  size_t slice_pitch;
  std::shared_ptr<const void> owner;

  char *at(size_t x, size_t y, size_t z) const { return start + z * slice_pitch + y * row_pitch + x * size; }
};

// A command keeps a copy of this, and with it the pixels. Intel's driver too lets a command finish with
// an image that was destroyed after the command was submitted.
struct Image {
  ze_image_type_t type;
  Format format;
  Extent extent;
  Pixels pixels;
};

// What the extensions in a description's chain ask for.
struct Requests {
  uint64_t device_offset = 0;   // Not zero for a bindless image.
  std::optional<Pixels> pixels; // Memory that the caller supplies.
};

// Reads the chain for `image`, which has no pixels yet.
ze_result_t read_extensions(ze_context_handle_t context, const void *chain, const Image &image,
                            Requests &requests);

} // namespace standin::images

struct _ze_image_handle_t {
  standin::images::Image image;
  uint64_t device_offset; // Zero unless the image is bindless.
  std::shared_ptr<bool> alive; // A view shares this with its image.
  bool is_view;

  // A view is of no use once its image is destroyed.
  ze_result_t usable() const {
    return *alive ? ZE_RESULT_SUCCESS
                  : standin::misuse("a view of a destroyed image", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
};
