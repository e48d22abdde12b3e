find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
farrier_unite(test_support)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC farrier_kube GTest::gmock)
target_compile_definitions(test_support PUBLIC
  FARRIER_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" FARRIER_SOURCE="${PROJECT_SOURCE_DIR}")
# Tests spend their time in the code under test, and compile twice as fast this way.
target_compile_options(test_support PUBLIC -O0)

set(test_seconds 600)
if(CMAKE_CROSSCOMPILING)
  # Under qemu a test takes over ten times as long.
  set(test_seconds 1800)
endif()

# These start first, so that no core stands idle at the end.
set(longest AllRules.*:Scenario.*:Simulation.*)

# farrier_tests(FOLDER LIBRARIES ... PROPERTIES ...): FOLDER's tests, with its name as their label.
function(farrier_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;PROPERTIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${folder}_tests PRIVATE test_support GTest::gtest_main ${arg_LIBRARIES})
  farrier_unite(${folder}_tests)
  set(common NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(properties LABELS ${folder} TIMEOUT ${test_seconds} ${arg_PROPERTIES})
  gtest_discover_tests(${folder}_tests ${common} TEST_FILTER -${longest} PROPERTIES ${properties})
  gtest_discover_tests(${folder}_tests ${common} TEST_FILTER ${longest} PROPERTIES COST 100 ${properties})
endfunction()

farrier_tests(unit LIBRARIES farrier_cli farrier_sim rapidcheck)
farrier_tests(programs LIBRARIES farrier_burn farrier_controller)
farrier_tests(cluster LIBRARIES farrier_agent farrier_controller farrier_sim PkgConfig::httplib
  PROPERTIES RESOURCE_LOCK testbed)
add_dependencies(programs_tests programs)
add_dependencies(cluster_tests programs)

# It starts a control plane of its own, as a user's `./dev demo` does.
add_test(NAME Demo COMMAND node --test --test-reporter=spec tests/demo/all.js WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(Demo PROPERTIES LABELS demo TIMEOUT 1200 COST 1000)

# Each has a Slurm cluster of its own, in namespaces of its own.
file(GLOB slurm_tests CONFIGURE_DEPENDS slurm/*_test.sh)
foreach(script IN LISTS slurm_tests)
  cmake_path(GET script STEM name)
  add_test(NAME Slurm.${name} COMMAND ${PROJECT_SOURCE_DIR}/tools/slurm-testbed ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${script})
  set_tests_properties(Slurm.${name} PROPERTIES LABELS slurm TIMEOUT ${test_seconds} SKIP_RETURN_CODE 77)
endforeach()

# A stand-in for NVML, compiled against NVIDIA's own header. `./dev test` supplies that.
if(NVML_INCLUDE_DIR)
  add_library(fake_nvml MODULE nvml/fake_nvml.cc)
  target_include_directories(fake_nvml SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
  add_dependencies(programs_tests fake_nvml)
  add_dependencies(cluster_tests fake_nvml)
  add_subdirectory(e2e EXCLUDE_FROM_ALL)
endif()

# One stand-in for the libraries of CUDA and of HIP, and one for NCCL and RCCL.
add_library(fake_gpus MODULE vendor/fake_gpus.cc)
target_include_directories(fake_gpus PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_library(fake_nccl MODULE vendor/fake_nccl.cc)
target_include_directories(fake_nccl PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(programs_tests fake_gpus fake_nccl)
if(CUDA_INCLUDE_DIR AND NCCL_INCLUDE_DIR)
  add_library(cuda_headers OBJECT vendor/cuda_headers.cc vendor/nccl_header.cc)
  target_include_directories(cuda_headers PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(cuda_headers SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${NCCL_INCLUDE_DIR})
endif()

# Every build compiles the fuzz targets, so that they keep up with the parsers. `./dev fuzz` runs them.
add_library(fuzz_targets OBJECT fuzz/targets.cc)
target_link_libraries(fuzz_targets PUBLIC farrier_cli farrier_sim)
if(FARRIER_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
endif()
