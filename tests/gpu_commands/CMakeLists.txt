if(NOT GPUDOCTOR_KERNELS)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
foreach(group Scenarios Experiments DoNoHarm Probe ScenarioFiles TimeGate)
  set(script commands_test.py)
  if(group STREQUAL ScenarioFiles)
    set(script scenario_files_test.py)
  elseif(group STREQUAL TimeGate)
    set(script timing_test.py)
  endif()
  add_test(NAME gpu_commands.${group}
           COMMAND ${with_gpu} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${group})
  set_tests_properties(gpu_commands.${group} PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 900
    ENVIRONMENT "GPUDOCTOR=${PROJECT_BINARY_DIR}/bin/gpudoctor;CUDA_STUB=${PROJECT_BINARY_DIR}/tests/gpu_suite/programs/stub")
endforeach()
