farrier_library(base fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::re2 cctz)
target_compile_definitions(farrier_base PUBLIC FARRIER_VERSION="${PROJECT_VERSION}")
farrier_library(io farrier_base spdlog::spdlog yaml-cpp OpenSSL::SSL prometheus-cpp::core Threads::Threads)
# Beast's parser has a wrong assertion, which fails when an empty chunked body arrives in pieces.
target_compile_definitions(farrier_io PRIVATE BOOST_DISABLE_ASSERTS)
farrier_embed(farrier_io io::builtInCatalog io/catalog.h catalog)
farrier_library(model farrier_base)
farrier_library(kube farrier_io farrier_model CURL::libcurl)
farrier_library(host farrier_io farrier_model ${CMAKE_DL_LIBS})
farrier_library(decide farrier_model)
farrier_library(sandbox farrier_kube)
farrier_library(view farrier_decide)
farrier_library(slurm farrier_decide farrier_io)
# It spends its time waiting for Slurm's commands.
target_compile_options(farrier_slurm PRIVATE $<$<CONFIG:Release>:-Og>)

farrier_program(farrier-agent agent farrier_host farrier_kube farrier_slurm)
farrier_program(farrier-controller controller farrier_burn farrier_kube farrier_slurm farrier_view)
farrier_embed(farrier_controller controller::dashboardFiles controller/dashboard/site.h web)
farrier_program(farrier cli farrier_agent farrier_burn farrier_controller farrier_sandbox
  LibArchive::LibArchive OpenSSL::Crypto PkgConfig::ncursesw)
# It waits for servers and for people. What it reads in bulk is read by the libraries below it.
target_compile_options(farrier_cli PRIVATE $<$<CONFIG:Release>:-Og>)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(name kubectl-farrier kubectl_complete-farrier)
  file(CREATE_LINK farrier ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()

# It takes only headers from OpenCL and CLBlast, and loads every GPU runtime when it runs.
farrier_program(farrier-burn burn farrier_decide farrier_host)
target_compile_definitions(farrier_burn PRIVATE CL_TARGET_OPENCL_VERSION=120)
# For `farrier-burn copy-to`. An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
# GKE mounts the driver's libraries in the second folder, where NVIDIA's newer images do not look.
set(burn_libraries "$ORIGIN/farrier-burn.libs;/usr/local/nvidia/lib64")
target_link_options(farrier-burn PRIVATE -Wl,--disable-new-dtags)
set_target_properties(farrier-burn PROPERTIES BUILD_RPATH "${burn_libraries}" INSTALL_RPATH "${burn_libraries}")

farrier_program(farrier-sim sim farrier_agent farrier_burn farrier_controller farrier_sandbox)
add_executable(faulty-burn sim/faulty_burn/main.cc sim/faulty_burn/faulty_device.cc)
target_link_libraries(faulty-burn PRIVATE farrier_burn)
set_target_properties(faulty-burn PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/farrier)
add_library(sim-nvml MODULE sim/nvml/sim_nvml.cc)
target_include_directories(sim-nvml PRIVATE .)
set_target_properties(sim-nvml PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/farrier)
add_dependencies(farrier-sim faulty-burn sim-nvml)

add_custom_target(programs DEPENDS farrier farrier-agent farrier-burn farrier-controller farrier-sim)
