farrier_library(base fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::re2 cctz)
target_compile_definitions(farrier_base PUBLIC FARRIER_VERSION="${PROJECT_VERSION}")
farrier_library(io farrier_base spdlog::spdlog yaml-cpp PkgConfig::httplib prometheus-cpp::core Threads::Threads)
farrier_library(model farrier_base)
farrier_library(kube farrier_io farrier_model CURL::libcurl)
farrier_library(host farrier_io farrier_model ${CMAKE_DL_LIBS})
farrier_embed_catalog(farrier_host)
farrier_library(decide farrier_model)

farrier_program(farrier-agent agent farrier_decide farrier_host farrier_kube)
farrier_program(farrier-controller controller farrier_decide farrier_kube)
farrier_program(farrier cli farrier_decide farrier_host farrier_kube)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK farrier ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kubectl-farrier SYMBOLIC)

target_compile_definitions(OpenCL::OpenCL INTERFACE CL_TARGET_OPENCL_VERSION=120)
farrier_program(farrier-burn burn farrier_io farrier_model OpenCL::OpenCL)

farrier_program(farrier-sim sim farrier_agent farrier_cli farrier_controller)
add_library(farrier-wrong-results MODULE sim/preload/wrong_results.cc)
target_link_libraries(farrier-wrong-results PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_dependencies(farrier-sim farrier-wrong-results)

add_custom_target(programs DEPENDS farrier farrier-agent farrier-burn farrier-controller farrier-sim)
