#pragma once

#include "common.hpp"
#include "opencl.hpp"

#include <memory>
#include <vector>

namespace standin {
using Program = std::shared_ptr<_cl_program>;
}

struct _ze_module_handle_t {
  standin::Program executable;           // Null while an import is unresolved.
  std::vector<standin::Program> objects; // Kept for dynamic links. A native binary has none.
  std::vector<std::string> kernel_names;
  bool has_imports = false;
  // Intel's compiler keeps these symbols only when it is told to. A native binary has what it has.
  bool exports_globals = true, exports_functions = true;
  ze_device_handle_t device = nullptr;
};
