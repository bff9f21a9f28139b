add_compile_options(-g)
link_libraries(gpudoctor_warnings gpudoctor_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(pytorch_pool SHARED pool.cpp)
target_link_libraries(pytorch_pool PRIVATE driver_double)
set_target_properties(pytorch_pool PROPERTIES OUTPUT_NAME c10_cuda)

add_executable(linked faults.cpp graphs.cpp launches.cpp linked_main.cpp memory.cpp old_runtime.cpp
                      process.cpp streams.cpp)
set_source_files_properties(old_runtime.cpp PROPERTIES COMPILE_OPTIONS -g0)
target_link_libraries(linked PRIVATE driver_double pytorch_pool)
target_link_options(linked PRIVATE LINKER:-rpath,${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(linked PRIVATE ${PROJECT_SOURCE_DIR}/tests)

add_executable(linked_per_thread per_thread.cpp)
target_compile_definitions(linked_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
target_link_libraries(linked_per_thread PRIVATE driver_double)

add_executable(loading loading.cpp)
add_executable(loading_sanitized loading.cpp)
target_compile_options(loading_sanitized PRIVATE -fsanitize=address)
target_link_options(loading_sanitized PRIVATE -fsanitize=address)

add_executable(statically_linked statically_linked.cpp)
target_link_options(statically_linked PRIVATE -static)

foreach(layer IN ITEMS 1 2)
  add_library(layer${layer} MODULE layer.cpp)
  target_compile_definitions(layer${layer} PRIVATE LAYER=${layer})
endforeach()

add_custom_target(watch_programs DEPENDS linked linked_per_thread loading loading_sanitized
                                         statically_linked layer1 layer2)
