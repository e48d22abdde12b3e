cmake_minimum_required(VERSION 3.25)
project(farrier VERSION 0.1.0 LANGUAGES CXX)

option(FARRIER_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(FARRIER_SANITIZE_THREADS "Build with the thread sanitizer" OFF)
option(FARRIER_FUZZ "Build for libFuzzer, with Clang and FARRIER_SANITIZE" OFF)
option(FARRIER_UNITY "Compile each folder as one file" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_CXX_FLAGS_RELEASE -O2)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Werror -Wno-missing-field-initializers)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-Wl,--as-needed)
if(FARRIER_SANITIZE)
  # The warnings that count are those of the optimised build and of clang-tidy.
  add_compile_options(-w -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(FARRIER_SANITIZE_THREADS)
  # The sanitizer does not see Asio's fences, which can add a finding but not hide one.
  add_compile_options(-O1 -g1 -fsanitize=thread -Wno-tsan)
  add_link_options(-fsanitize=thread)
endif()
if(FARRIER_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)

find_package(PkgConfig REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(opencl REQUIRED OpenCL clblast)
pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

include(cmake/targets.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench)
