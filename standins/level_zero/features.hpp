// How a feature makes itself known, so that each stays in a file of its own. A feature defines objects
// of these types at namespace scope, and the driver's queries answer from them.
#pragma once

#include "common.hpp"

#include <vector>

namespace standin {

// Every object of a type that derives from this, in the order of their definitions.
template <class Item> struct Listed {
  Listed() { all().push_back(static_cast<const Item *>(this)); }
  static std::vector<const Item *> &all() {
    static auto &items = *new std::vector<const Item *>; // The adapters ask from their destructors.
    return items;
  }
};

// A line of zeDriverGetExtensionProperties.
struct Extension : Listed<Extension> {
  Extension(const char *name, uint32_t version = ZE_MAKE_VERSION(1, 0)) : name(name), version(version) {}
  const char *name;
  uint32_t version;
};

// A function of the sources that zeDriverGetExtensionFunctionAddress gives too.
struct ExtensionFunction : Listed<ExtensionFunction> {
  ExtensionFunction(const char *name) : name(name) {}
  const char *name;
};

// A structure that zeDeviceGetProperties fills in when it finds it in the chain.
struct DeviceProperties : Listed<DeviceProperties> {
  using Fill = void(ze_device_handle_t device, void *structure);
  DeviceProperties(uint32_t stype, Fill *fill) : stype(stype), fill(fill) {}
  uint32_t stype;
  Fill *fill;
};

} // namespace standin
