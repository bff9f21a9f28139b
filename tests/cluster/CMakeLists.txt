gpudoctor_test(cluster_test
  SOURCES cores_test.cpp ranks_test.cpp redaction_test.cpp
  LINK gpudoctor_diagnosis gpudoctor_redaction gpudoctor_report gpudoctor_runner gpudoctor_timeline)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(tool GPUDOCTOR=${PROJECT_BINARY_DIR}/bin/gpudoctor)
set(double LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/driver_double/lib CUDA_VISIBLE_DEVICES=0)
set(gpu_ranks_guard ${with_gpu})
add_library(nccl_double SHARED nccl_double.cpp)
target_link_libraries(nccl_double PRIVATE gpudoctor_warnings)
set_target_properties(nccl_double PROPERTIES OUTPUT_NAME nccl)
list(APPEND double NCCL_DOUBLE=$<TARGET_FILE:nccl_double>
     NVML_DOUBLE=${PROJECT_BINARY_DIR}/tests/nvml_double/current)
foreach(name recordings stalls status slow mpi slurm gpu_ranks)
  add_test(NAME cluster.${name}
           COMMAND ${${name}_guard} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(cluster.${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${tool};${double};${no_python}")
endforeach()
# It compares times, which other tests would disturb.
set_tests_properties(cluster.slow PROPERTIES RUN_SERIAL ON)
set_tests_properties(cluster.gpu_ranks PROPERTIES LABELS gpu RUN_SERIAL ON ENVIRONMENT ${tool})
