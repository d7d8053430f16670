// State that another process or another API changes too, and that commands may wait for.
#pragma once

#include "scheduler.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace standin {

// A `State` in a file of its own. It starts as zeroes.
template <class State> class SharedPage {
  Watch watch;

public:
  const int file;
  State *const state;

  SharedPage(int file, void *mapped) : file(file), state(static_cast<State *>(mapped)) {}
  ~SharedPage() {
    munmap(state, sizeof(State));
    close(file);
  }

  // Takes the descriptor over. Null if it is of no such file.
  static std::shared_ptr<SharedPage> open(int file) {
    struct stat about;
    void *mapped = MAP_FAILED;
    if (fstat(file, &about) == 0 && about.st_size == sizeof(State))
      mapped = mmap(nullptr, sizeof(State), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped != MAP_FAILED)
      return std::make_shared<SharedPage>(file, mapped);
    close(file);
    return nullptr;
  }

  // Null if the process has no descriptor left.
  static std::shared_ptr<SharedPage> create() {
    const int file = memfd_create("urcts-stand-in", MFD_CLOEXEC);
    [[maybe_unused]] const int failed = ftruncate(file, sizeof(State)); // `open` notices.
    return open(file);
  }
};

} // namespace standin
