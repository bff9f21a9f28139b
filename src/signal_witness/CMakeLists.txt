# Its name must not contain "gpudoctor", or `pkill gpudoctor` would signal it too.
add_executable(signal-witness main.cpp)
target_link_libraries(signal-witness PRIVATE gpudoctor_warnings)
target_link_options(signal-witness PRIVATE LINKER:--as-needed)
set_target_properties(signal-witness PROPERTIES
  INSTALL_RPATH ""
  INSTALL_RPATH_USE_LINK_PATH OFF
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUDOCTOR_LIBRARY_DIR})
install(TARGETS signal-witness RUNTIME DESTINATION ${GPUDOCTOR_LIBRARY_DIR})
