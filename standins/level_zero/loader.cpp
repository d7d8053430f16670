// The stand-in takes the place of libze_loader.so.1 itself. The adapters carry a static shim that
// opens that library, asks for its version and its dispatch tables, and then looks up each entry
// point by name. So the tables must exist (build.py generates them), but may stay empty.
#include "common.hpp"

#include <level_zero/loader/ze_loader.h>

namespace standin {
// Called by the definitions that build.py generates for every function that is not implemented.
unsigned missing_function(const char *name) {
  const std::string what = std::string(name) + ", which belongs to nothing that the stand-in advertises";
  return misuse(what.c_str(), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}
} // namespace standin

extern "C" {

ze_result_t zeLoaderInit() { return ZE_RESULT_SUCCESS; }

void *zeLoaderGetTracingHandle() { return nullptr; }

ze_result_t zelLoaderGetVersionsInternal(size_t *count, zel_component_version_t *versions) {
  if (versions && *count)
    versions[0] = {"loader", static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, 12)), {1, 21, 2}};
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

// There is one driver, so its handles are never wrapped.
ze_result_t zelLoaderTranslateHandleInternal(zel_handle_type_t, void *handle, void **translated) {
  *translated = handle;
  return ZE_RESULT_SUCCESS;
}

// The library is never unloaded or torn down, so there is nothing to call back about.
ze_result_t zelRegisterTeardownCallback(void (*)(), void (**on_exit)(uint32_t), uint32_t *index) {
  *on_exit = [](uint32_t) {};
  *index = 1;
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
