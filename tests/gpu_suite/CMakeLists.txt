if(NOT GPUDOCTOR_KERNELS)
  return()
endif()

set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${programs})
# Other GPUs compile the PTX, which keeps the suite small and quick to build.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90)
add_compile_options(-g)
link_libraries(gpudoctor_warnings Threads::Threads)

set(runtime_sources native/faults.cu native/graphs.cu native/healthy.cu native/kernels.cu
                    native/launches.cu native/memory.cu native/queues.cu native/runtime_main.cu)
add_library(suite_runtime OBJECT ${runtime_sources})
add_executable(runtime_static $<TARGET_OBJECTS:suite_runtime>)
add_executable(runtime_shared $<TARGET_OBJECTS:suite_runtime>)
set_target_properties(runtime_shared PROPERTIES CUDA_RUNTIME_LIBRARY Shared
                                                BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
add_executable(runtime_per_thread ${runtime_sources})
target_compile_options(runtime_per_thread PRIVATE --default-stream=per-thread)

add_executable(device_launches native/device_launches.cu)
set_target_properties(device_launches PROPERTIES CUDA_SEPARABLE_COMPILATION ON
                                                 CUDA_ARCHITECTURES 90)

add_executable(turing_only native/turing_only.cu)
set_target_properties(turing_only PROPERTIES CUDA_ARCHITECTURES 75-real)

add_executable(driver_api native/driver_api.cpp)
target_link_libraries(driver_api PRIVATE gpudoctor_libcuda)

add_custom_target(gpu_suite DEPENDS runtime_static runtime_shared runtime_per_thread turing_only
                                    device_launches driver_api)

find_file(GPUDOCTOR_DRIVER_STUB stubs/libcuda.so HINTS ${CUDAToolkit_LIBRARY_DIR}
          ${CUDAToolkit_TARGET_DIR}/lib NO_DEFAULT_PATH)
if(GPUDOCTOR_DRIVER_STUB)
  configure_file(${GPUDOCTOR_DRIVER_STUB} ${programs}/stub/libcuda.so.1 COPYONLY)
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME gpu_suite
         COMMAND ${with_gpu} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run_suite.py
                 ${PROJECT_BINARY_DIR}/bin/gpudoctor ${programs} --repeat 20)
set_tests_properties(gpu_suite PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 900)
