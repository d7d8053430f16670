// Modules and their logs. OpenCL compiles and links; its log becomes Level Zero's.
#include "modules.hpp"

#include <sstream>
#include <string_view>

using namespace standin;

struct _ze_module_build_log_handle_t {
  std::string text;
};

namespace {

constexpr const char *GLOBALS_FLAG = "-ze-take-global-address";
constexpr const char *LIBRARY_FLAG = "-library-compilation";

// One SPIR-V input of a module.
struct Source {
  const uint8_t *code;
  size_t size;
  const char *flags;
  const ze_module_constants_t *constants;
};

// A native binary is OpenCL's behind this header, which keeps any other bytes from its parser.
struct BinaryHeader {
  char magic[8] = {'u', 'r', 'c', 't', 's', '-', 'z', 'e'};
  size_t hash;

  explicit BinaryHeader(std::string_view body) : hash(std::hash<std::string_view>{}(body)) {}
};

Program own(cl_program program) {
  return program ? Program(program, cl().clReleaseProgram) : nullptr;
}

std::string log_of(const Program &program) {
  return query_text(cl().clGetProgramBuildInfo, program.get(), cl().device, CL_PROGRAM_BUILD_LOG);
}

// Drops the flags that only tune Intel's GPU compiler. OpenCL judges the rest.
std::string opencl_flags(const char *flags) {
  std::string kept;
  std::istringstream words(flags ? flags : "");
  for (std::string word; words >> word;) {
    if (word == "-igc_opts")
      words >> word;
    else if (word.rfind("-ze-", 0) != 0 && word != LIBRARY_FLAG)
      kept += " " + word;
  }
  return kept;
}

// Level Zero passes no size with a constant, and OpenCL accepts only the right one.
bool specialize(const Program &program, uint32_t id, const void *value) {
  for (size_t size : {1, 2, 4, 8})
    if (cl().clSetProgramSpecializationConstant(program.get(), id, size, value) == CL_SUCCESS)
      return true;
  return false;
}

Program compile(const Source &source, std::string &log) {
  Program program = own(cl().clCreateProgramWithIL(cl().context, source.code, source.size, nullptr));
  if (!program) {
    log = "The input is not valid SPIR-V.";
    return nullptr;
  }
  for (uint32_t index = 0; source.constants && index < source.constants->numConstants; ++index) {
    const uint32_t id = source.constants->pConstantIds[index];
    if (!specialize(program, id, source.constants->pConstantValues[index])) {
      log = "There is no specialization constant " + std::to_string(id) + ".";
      return nullptr;
    }
  }
  const cl_int status = cl().clCompileProgram(program.get(), 0, nullptr,
                                              opencl_flags(source.flags).c_str(), 0, nullptr,
                                              nullptr, nullptr, nullptr);
  log = log_of(program);
  return status == CL_SUCCESS ? program : nullptr;
}

Program link(const std::vector<Program> &objects, std::string &log) {
  std::vector<cl_program> inputs;
  for (const Program &object : objects)
    inputs.push_back(object.get());
  cl_int status;
  Program program = own(cl().clLinkProgram(cl().context, 0, nullptr, "", inputs.size(),
                                           inputs.data(), nullptr, nullptr, &status));
  if (program)
    log = log_of(program);
  return status == CL_SUCCESS ? program : nullptr;
}

void adopt(_ze_module_handle_t &module, const Program &executable) {
  module.executable = executable;
  std::istringstream names(
      query_text(cl().clGetProgramInfo, executable.get(), CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(names, name, ';');)
    module.kernel_names.push_back(name);
}

std::vector<Source> sources_of(const ze_module_desc_t &desc,
                               const ze_module_program_exp_desc_t *several) {
  if (!several)
    return {{desc.pInputModule, desc.inputSize, desc.pBuildFlags, desc.pConstants}};
  std::vector<Source> sources;
  for (uint32_t index = 0; index < several->count; ++index)
    sources.push_back({several->pInputModules[index], several->inputSizes[index],
                       several->pBuildFlags ? several->pBuildFlags[index] : nullptr,
                       several->pConstants ? several->pConstants[index] : nullptr});
  return sources;
}

ze_result_t build(_ze_module_handle_t &module, const std::vector<Source> &sources,
                  std::string &log) {
  const auto given = [&](const char *flag) {
    return std::any_of(sources.begin(), sources.end(), [flag](const Source &source) {
      return source.flags && std::strstr(source.flags, flag);
    });
  };
  module.exports_globals = given(GLOBALS_FLAG);
  module.exports_functions = given(LIBRARY_FLAG);
  for (const Source &source : sources) {
    module.objects.push_back(compile(source, log));
    if (!module.objects.back())
      return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  if (const Program executable = link(module.objects, log)) {
    adopt(module, executable);
    return ZE_RESULT_SUCCESS;
  }
  // An unresolved symbol is no error yet: zeModuleDynamicLink may still supply it.
  module.has_imports = log.find("Symbols not found") != std::string::npos;
  if (!module.has_imports)
    return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  log.clear();
  return ZE_RESULT_SUCCESS;
}

ze_result_t load(_ze_module_handle_t &module, const uint8_t *binary, size_t size,
                 std::string &log) {
  log = "The input is not a native binary of this device.";
  if (size <= sizeof(BinaryHeader))
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  const uint8_t *body = binary + sizeof(BinaryHeader);
  size -= sizeof(BinaryHeader);
  const BinaryHeader expected({reinterpret_cast<const char *>(body), size});
  if (std::memcmp(binary, &expected, sizeof expected) != 0)
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;

  const Program program = own(
      cl().clCreateProgramWithBinary(cl().context, 1, &cl().device, &size, &body, nullptr, nullptr));
  if (!program)
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  const cl_int status = cl().clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr);
  log = log_of(program);
  if (status != CL_SUCCESS)
    return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  adopt(module, program);
  return ZE_RESULT_SUCCESS;
}

// Gives `module` its own copy of what the others export.
ze_result_t resolve_imports(_ze_module_handle_t &module, uint32_t count,
                            ze_module_handle_t *modules, std::string &log) {
  std::vector<Program> objects;
  for (uint32_t index = 0; index < count; ++index) {
    const auto &more = modules[index]->objects;
    if (more.empty())
      return refuse("a dynamic link with a native binary");
    if (modules[index] == &module || modules[index]->exports_functions)
      objects.insert(objects.end(), more.begin(), more.end());
  }
  const Program executable = link(objects, log);
  if (!executable)
    return ZE_RESULT_ERROR_MODULE_LINK_FAILURE;
  adopt(module, executable);
  return ZE_RESULT_SUCCESS;
}

template <class Function> Function *opencl_extension(const char *name) {
  return reinterpret_cast<Function *>(
      cl().clGetExtensionFunctionAddressForPlatform(cl().platform, name));
}

} // namespace

extern "C" {

ze_result_t zeModuleCreate(ze_context_handle_t, ze_device_handle_t device, const ze_module_desc_t *desc,
                           ze_module_handle_t *handle, ze_module_build_log_handle_t *build_log) {
  const auto *several = find_extension<ze_module_program_exp_desc_t>(
      desc->pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
  auto module = std::make_unique<_ze_module_handle_t>();
  module->device = device;
  std::string log;
  ze_result_t result;
  if (desc->format == ZE_MODULE_FORMAT_IL_SPIRV)
    result = build(*module, sources_of(*desc, several), log);
  else if (several)
    result = refuse("a static link of native binaries");
  else
    result = load(*module, desc->pInputModule, desc->inputSize, log);

  if (build_log)
    *build_log = new _ze_module_build_log_handle_t{log};
  if (result == ZE_RESULT_SUCCESS)
    *handle = module.release();
  return result;
}

ze_result_t zeModuleDynamicLink(uint32_t count, ze_module_handle_t *modules,
                                ze_module_build_log_handle_t *link_log) {
  std::string log;
  ze_result_t result = ZE_RESULT_SUCCESS;
  for (uint32_t index = 0; index < count && result == ZE_RESULT_SUCCESS; ++index)
    if (!modules[index]->executable)
      result = resolve_imports(*modules[index], count, modules, log);
  if (link_log)
    *link_log = new _ze_module_build_log_handle_t{log};
  return result;
}

ze_result_t zeModuleDestroy(ze_module_handle_t module) { return destroy(module); }

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t log) { return destroy(log); }

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t *size, char *text) {
  return give_text(log->text, size, text);
}

ze_result_t zeModuleGetProperties(ze_module_handle_t module, ze_module_properties_t *properties) {
  cleared(*properties).flags = module->has_imports ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetKernelNames(ze_module_handle_t module, uint32_t *count, const char **names) {
  if (!module->executable)
    return refuse("the kernel names of a module with unresolved imports");
  return enumerate(module->kernel_names.size(), count, names, [module](auto &name, uint32_t index) {
    name = module->kernel_names[index].c_str();
  });
}

// As in Intel's driver, the size is only an output: the adapters pass it uninitialised.
ze_result_t zeModuleGetNativeBinary(ze_module_handle_t module, size_t *size, uint8_t *binary) {
  if (!module->executable)
    return refuse("the native binary of a module with unresolved imports");
  const cl_program program = module->executable.get();
  size_t body_size = 0;
  require(cl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof body_size, &body_size,
                                nullptr),
          "CL_PROGRAM_BINARY_SIZES");
  *size = sizeof(BinaryHeader) + body_size;
  if (binary) {
    char *body = reinterpret_cast<char *>(binary) + sizeof(BinaryHeader);
    require(cl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof body, &body, nullptr),
            "CL_PROGRAM_BINARIES");
    const BinaryHeader header({body, body_size});
    std::memcpy(binary, &header, sizeof header);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetGlobalPointer(ze_module_handle_t module, const char *name, size_t *size,
                                     void **pointer) {
  const auto get =
      opencl_extension<cl_int(cl_device_id, cl_program, const char *, size_t *, void **)>(
          "clGetDeviceGlobalVariablePointerINTEL");
  size_t found_size;
  void *found;
  if (!module->exports_globals)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (get(cl().device, module->executable.get(), name, &found_size, &found) != CL_SUCCESS)
    return ZE_RESULT_ERROR_INVALID_GLOBAL_NAME;
  if (size)
    *size = found_size;
  if (pointer)
    *pointer = found;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetFunctionPointer(ze_module_handle_t module, const char *name,
                                       void **pointer) {
  const auto get = opencl_extension<cl_int(cl_device_id, cl_program, const char *, cl_ulong *)>(
      "clGetDeviceFunctionPointerINTEL");
  cl_ulong address = 0;
  if (get(cl().device, module->executable.get(), name, &address) != CL_SUCCESS || !address)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  *pointer = reinterpret_cast<void *>(address);
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
