#include "burn/device/library.h"

#include <dlfcn.h>

namespace farrier::burn {

void Loader::open(const std::string& library) {
  if (!result_) return;
  library_ = ::dlopen(library.c_str(), RTLD_NOW);
  if (library_ != nullptr) return;
  const std::string why = ::dlerror();
  if (!folder_.empty()) library_ = ::dlopen((folder_ + library).c_str(), RTLD_NOW);
  if (library_ == nullptr) result_ = fail("{}", why);
}

void* Loader::find(const char* name) {
  if (!result_) return nullptr;
  void* symbol = ::dlsym(library_, name);
  if (symbol == nullptr) result_ = fail("{}", ::dlerror());
  return symbol;
}

}  // namespace farrier::burn
