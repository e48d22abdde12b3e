# farrier_unite(TARGET): compiles the sources of each folder as one file, which takes half
# the time. So two files of one folder must not have a private name in common.
function(farrier_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FARRIER_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# farrier_library(NAME deps...): the folder src/NAME, less its main.cc, as the target farrier_NAME.
function(farrier_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/(main\\.cc|faulty_burn/.*|sim_nvml\\.cc)$")
  add_library(farrier_${name} STATIC ${sources})
  target_include_directories(farrier_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(farrier_${name} PUBLIC ${ARGN})
  farrier_unite(farrier_${name})
endfunction()

# farrier_program(PROGRAM NAME deps...): the library NAME plus its main.cc.
function(farrier_program program name)
  farrier_library(${name} ${ARGN})
  add_executable(${program} ${PROJECT_SOURCE_DIR}/src/${name}/main.cc)
  target_link_libraries(${program} PRIVATE farrier_${name})
  # It only reads the command line, and optimising that library is the build's slowest step.
  target_compile_options(${program} PRIVATE -Og)
endfunction()

# farrier_embed(TARGET FUNCTION HEADER FOLDER): compiles FOLDER's files into TARGET, as the result of
# FUNCTION, which HEADER declares.
function(farrier_embed target function header folder)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*)
  set(entries "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${name})
    file(READ ${root}/${name} text)
    string(APPEND entries "    {\"${name}\", R\"file(${text})file\"},\n")
  endforeach()
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/files.cc.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${source})
endfunction()
