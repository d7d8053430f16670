// As much of Vulkan as it takes to export a semaphore of the stand-in's devices, and to read and signal
// it from the host. build.py makes the library answer to the name of Vulkan's loader too.
#include "devices.hpp"
#include "semaphores.hpp"

#include <fcntl.h>

using namespace standin;

namespace vulkan {

constexpr int SUCCESS = 0, OUT_OF_HOST_MEMORY = -1;
constexpr uint32_t STYPE_IDENTITY = 1000071004, STYPE_SEMAPHORE_TYPE = 1000207002;

// Vulkan's structures start as Level Zero's do.
using Handle = std::shared_ptr<Semaphore> *;
struct SemaphoreType : ze_base_desc_t {
  uint32_t is_timeline;
  uint64_t initial_value;
};
struct Signalling : ze_base_desc_t {
  Handle semaphore;
  uint64_t value;
};

int create_semaphore(void *, const ze_base_desc_t *description, const void *, Handle *handle) {
  const auto semaphore = Semaphore::create();
  if (!semaphore)
    return OUT_OF_HOST_MEMORY;
  if (const auto *type = find_extension<SemaphoreType>(description->pNext, STYPE_SEMAPHORE_TYPE))
    *semaphore->state = type->initial_value;
  *handle = new auto(semaphore);
  return SUCCESS;
}

int export_semaphore(void *, const Answer<Handle> *wanted, int *file) {
  *file = fcntl((*wanted->value)->file, F_DUPFD_CLOEXEC, 0);
  return *file < 0 ? OUT_OF_HOST_MEMORY : SUCCESS;
}

int read_semaphore(void *, Handle handle, uint64_t *value) {
  *value = *(*handle)->state;
  return SUCCESS;
}

int signal_semaphore(void *, const Signalling *signalling) {
  *(*signalling->semaphore)->state = signalling->value;
  return SUCCESS;
}

} // namespace vulkan

extern "C" {

int vkCreateInstance(const void *, const void *, const void **instance) {
  *instance = &cards();
  return vulkan::SUCCESS;
}

int vkEnumeratePhysicalDevices(void *, uint32_t *count, ze_device_handle_t *devices) {
  return zeDeviceGet(nullptr, count, devices);
}

void vkGetPhysicalDeviceProperties2(ze_device_handle_t device, ze_base_properties_t *properties) {
  if (auto *identity = find_extension<Answer<ze_device_uuid_t>>(properties->pNext, vulkan::STYPE_IDENTITY))
    identity->value = uuid_of(device);
}

int vkCreateDevice(void *physical, const void *, const void *, void **device) {
  *device = physical;
  return vulkan::SUCCESS;
}

void *vkGetDeviceProcAddr(void *, const char *name) {
  const auto is = [name](const char *other) { return std::strcmp(name, other) == 0; };
  return is("vkCreateSemaphore")            ? reinterpret_cast<void *>(vulkan::create_semaphore)
         : is("vkGetSemaphoreFdKHR")        ? reinterpret_cast<void *>(vulkan::export_semaphore)
         : is("vkGetSemaphoreCounterValue") ? reinterpret_cast<void *>(vulkan::read_semaphore)
         : is("vkSignalSemaphore")          ? reinterpret_cast<void *>(vulkan::signal_semaphore)
                                            : nullptr;
}

void vkDestroySemaphore(void *, vulkan::Handle semaphore, const void *) { delete semaphore; }
void vkDestroyDevice(void *, const void *) {}
void vkDestroyInstance(void *, const void *) {}

} // extern "C"
