// The driver's lists of extensions and of their functions.
#include "features.hpp"
#include "models.hpp"

#include <dlfcn.h>

using namespace standin;

namespace {

void *exported(const char *name) {
  static void *const self = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_NOLOAD);
  return dlsym(self, name);
}

} // namespace

extern "C" {

ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t, uint32_t *count,
                                           ze_driver_extension_properties_t *extensions) {
  std::vector<const Extension *> listed;
  for (const Extension *extension : Extension::all())
    if (model().offers(extension->name))
      listed.push_back(extension);
  return enumerate(listed.size(), count, extensions, [&](auto &extension, uint32_t index) {
    std::snprintf(extension.name, sizeof extension.name, "%s", listed[index]->name);
    extension.version = listed[index]->version;
  });
}

ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t, const char *name,
                                                void **address) {
  *address = nullptr;
  for (const ExtensionFunction *function : ExtensionFunction::all())
    if (std::strcmp(name, function->name) == 0 && model().offers(name))
      *address = exported(name);
  return *address ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

} // extern "C"
