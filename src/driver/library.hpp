#pragma once

#include <initializer_list>
#include <string>

namespace gpudoctor::driver {

/// A shared library, found as any program would find it. It is never unloaded, because NVIDIA's
/// libraries leave threads behind.
class Library {
 public:
  explicit Library(const char* name);

  explicit operator bool() const { return handle_ != nullptr; }
  /// The file that the loader chose, with its links unresolved.
  [[nodiscard]] std::string path() const;
  /// The loader's error message, if the library did not load.
  [[nodiscard]] const std::string& error() const { return error_; }
  /// Returns the first of these symbols that the library exports, or null.
  [[nodiscard]] void* find(std::initializer_list<const char*> symbols) const;

 private:
  void* handle_;
  std::string error_;
};

/// A function that the loaded library may lack. Calling a missing function returns `Missing`.
template <typename Pointer, auto Missing>
class Function {
 public:
  /// The symbols share one signature and come in order of preference.
  Function(const Library& library, std::initializer_list<const char*> symbols)
      : name_(*symbols.begin()), pointer_(reinterpret_cast<Pointer>(library.find(symbols))) {
    name_ = name_.substr(0, name_.find("_v"));
  }

  /// The function's name without a version suffix.
  [[nodiscard]] const std::string& name() const { return name_; }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) const {
    return pointer_ != nullptr ? pointer_(arguments...) : Missing;
  }

 private:
  std::string name_;
  Pointer pointer_;
};

}  // namespace gpudoctor::driver
