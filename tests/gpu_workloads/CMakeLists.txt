find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME gpu_workloads
         COMMAND ${with_gpu} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/workloads_test.py)
set_tests_properties(gpu_workloads PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON
                     TIMEOUT 1800 ENVIRONMENT "GPUDOCTOR=$<TARGET_FILE:gpudoctor>")
