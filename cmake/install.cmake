include(GNUInstallDirs)

install(TARGETS farrier farrier-agent farrier-burn farrier-controller farrier-sim)
install(FILES
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kubectl-farrier ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kubectl_complete-farrier
  TYPE BIN)
# farrier-sim looks for these from its own folder.
install(TARGETS faulty-burn sim-nvml DESTINATION lib/farrier)
install(DIRECTORY deploy/chart examples DESTINATION ${CMAKE_INSTALL_DATADIR}/farrier)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)

# `cmake --install --prefix` may name another prefix than the build knew of.
install(CODE "
  set(bin \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
  configure_file(\"${PROJECT_SOURCE_DIR}/deploy/farrier-agent.service.in\"
    \"${PROJECT_BINARY_DIR}/farrier-agent.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/farrier-agent.service DESTINATION lib/systemd/system)
