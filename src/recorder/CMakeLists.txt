add_library(gpudoctor-recorder MODULE
  alignment_padding.cpp allocations.cpp autograd.cpp backlog.cpp call.cpp call_stack.cpp
  captures.cpp child_launches.cpp collectives.cpp contexts.cpp copies.cpp copy_targets.cpp
  core_dumps.cpp crashes.cpp devices.cpp
  driver.cpp driver_log.cpp entries.cpp failures.cpp fault.cpp free_memory.cpp gates.cpp
  graph_arguments.cpp graph_origins.cpp graph_steps.cpp graph_table.cpp graphs.cpp guard.cpp host_memory.cpp
  interposed.cpp kernels.cpp launch_samples.cpp launches.cpp library_calls.cpp library_exports.cpp
  loader.cpp lookups.cpp marker_sharing.cpp memory_calls.cpp modules.cpp nccl.cpp poll_thread.cpp
  profile.cpp python_frames.cpp python_stack.cpp pytorch.cpp safe_repeats.cpp
  session.cpp signal_actions.cpp static_runtime.cpp stopwatch.cpp
  stream_clocks.cpp stream_conflicts.cpp streams.cpp tensor_purpose.cpp tensors.cpp timeline.cpp)
gpudoctor_expose_headers(gpudoctor-recorder PRIVATE)
target_link_libraries(gpudoctor-recorder PRIVATE
  gpudoctor_channel gpudoctor_cuda_headers gpudoctor_warnings)

# The recorder links only glibc, because a watched program may bring its own libstdc++ or libgcc_s.
target_compile_options(gpudoctor-recorder PRIVATE
  -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables
  -ftls-model=initial-exec -fno-sanitize=all)
target_compile_definitions(gpudoctor-recorder PRIVATE _GLIBCXX_NO_ASSERTIONS)
target_link_options(gpudoctor-recorder PRIVATE
  -nodefaultlibs -fno-sanitize=all LINKER:-z,defs LINKER:-z,now LINKER:--exclude-libs,ALL
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Before version 2.34, glibc came in several parts.
target_link_libraries(gpudoctor-recorder PRIVATE dl pthread c gcc gcc_eh c)
# A framework evicts the processor's caches between two launches, so link-time optimisation keeps
# the launch path in one piece.
# The exports are in assembly, which GCC cannot split into partitions.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(gpudoctor-recorder PRIVATE -flto -fno-plt)
  target_link_options(gpudoctor-recorder PRIVATE -flto -flto-partition=one)
endif()
set_target_properties(gpudoctor-recorder PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUDOCTOR_RECORDER_DIR})
install(TARGETS gpudoctor-recorder LIBRARY DESTINATION ${GPUDOCTOR_RECORDER_DIR})
