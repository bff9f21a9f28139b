find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(python ${with_gpu} ${Python3_EXECUTABLE} -B)
add_test(NAME gpu_python.programs
         COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/programs_test.py $<TARGET_FILE:gpudoctor>)
add_test(NAME gpu_python.totals COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/totals_test.py)
set_tests_properties(gpu_python.programs gpu_python.totals PROPERTIES
  LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 1800
  ENVIRONMENT "GPUDOCTOR=$<TARGET_FILE:gpudoctor>")
