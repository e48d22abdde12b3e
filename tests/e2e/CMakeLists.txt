# What stands in for NVIDIA's programs and libraries on the nodes of `./dev e2e`. images.sh takes
# them from this folder of the build, where no other test can load them by mistake.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(nvidia-device-plugin device_plugin.cc grpc.cc)
target_link_libraries(nvidia-device-plugin PRIVATE nghttp2)
target_compile_options(nvidia-device-plugin PRIVATE -O0)

# In each library, the first source replaces some functions of the second.
add_library(nvidia-ml SHARED nvml.cc ../nvml/fake_nvml.cc)
target_include_directories(nvidia-ml SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
target_compile_options(nvidia-ml PRIVATE -O0)
# NVIDIA builds for a C library in which these were not yet part of libc.so.6.
target_link_options(nvidia-ml PRIVATE
  LINKER:--push-state,--no-as-needed,-l:libpthread.so.0,-l:libdl.so.2,-l:librt.so.1,--pop-state)

add_library(cuda SHARED cuda.cc ../vendor/fake_gpus.cc)
target_include_directories(cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)

foreach(library nvidia-ml cuda)
  set_target_properties(${library} PROPERTIES SOVERSION 1)
  target_link_options(${library} PRIVATE LINKER:--allow-multiple-definition)
endforeach()

add_library(nccl SHARED ../vendor/fake_nccl.cc)
target_include_directories(nccl PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(nccl PROPERTIES SOVERSION 2)

add_custom_target(e2e_stand_ins DEPENDS nvidia-device-plugin nvidia-ml cuda nccl)
