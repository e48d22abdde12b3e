# farrier_precompile(TARGET headers...). clang-tidy reads each file without these, and so still
# notices a missing include.
function(farrier_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <expected> <filesystem> <fmt/core.h> <functional> <map> <memory>
    <nlohmann/json.hpp> <ranges> <set> <variant> ${ARGN})
endfunction()

# farrier_library(NAME deps...): the folder src/NAME, less its main.cc, as the target farrier_NAME.
function(farrier_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/(main\\.cc|faulty_burn/.*)$")
  add_library(farrier_${name} STATIC ${sources})
  target_include_directories(farrier_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(farrier_${name} PUBLIC ${ARGN})
  farrier_precompile(farrier_${name})
endfunction()

# farrier_program(PROGRAM NAME deps...): the library NAME plus its main.cc.
function(farrier_program program name)
  farrier_library(${name} ${ARGN})
  add_executable(${program} ${PROJECT_SOURCE_DIR}/src/${name}/main.cc)
  target_link_libraries(${program} PRIVATE farrier_${name})
  # It only reads the command line, and optimising that library is the build's slowest step.
  target_compile_options(${program} PRIVATE -Og)
endfunction()

# farrier_embed_catalog(TARGET): compiles catalog/ into TARGET, for io/catalog.h.
function(farrier_embed_catalog target)
  set(root ${PROJECT_SOURCE_DIR}/catalog)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.yaml)
  set(entries "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${name})
    file(READ ${root}/${name} text)
    string(APPEND entries "    {\"${name}\", R\"yaml(${text})yaml\"},\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/catalog.cc.in catalog.cc @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/catalog.cc)
endfunction()
