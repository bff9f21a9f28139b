find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

function(stress_program name)
  add_executable(${name} cases.cpp damage.cpp)
  target_link_libraries(${name} PRIVATE
    gpudoctor_channel gpudoctor_libcuda gpudoctor_warnings Threads::Threads)
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()

function(stress_test name)
  add_test(NAME stress.${name}
           COMMAND ${${name}_guard} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/stress_test.py)
  set(environment GPUDOCTOR=${PROJECT_BINARY_DIR}/bin/gpudoctor ${ARGN})
  set_tests_properties(stress.${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()

set(on_the_double DRIVER_DOUBLE=${PROJECT_BINARY_DIR}/tests/driver_double/lib)
stress_program(stress)
stress_test(double ${on_the_double} STRESS_PROGRAM=$<TARGET_FILE:stress>)
stress_test(why_slow ${on_the_double} STRESS_PROGRAM=$<TARGET_FILE:stress> STRESS_WHY_SLOW=1)
set(gpu_guard ${with_gpu})
stress_test(gpu STRESS_PROGRAM=$<TARGET_FILE:stress>)
set_tests_properties(stress.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)

# A sanitizer has its own dlsym and dlopen, so these recorders serve only programs that link libcuda.
get_target_property(sources gpudoctor-recorder SOURCES)
list(REMOVE_ITEM sources library_exports.cpp loader.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/recorder/)
foreach(sanitizers IN ITEMS address,undefined thread)
  string(REGEX MATCH "[a-z]+" name ${sanitizers})
  add_library(recorder_${name} MODULE ${sources})
  target_include_directories(recorder_${name} PRIVATE
    $<TARGET_PROPERTY:gpudoctor-recorder,INCLUDE_DIRECTORIES>)
  target_link_libraries(recorder_${name} PRIVATE gpudoctor_cuda_headers gpudoctor_library_api)
  target_compile_options(recorder_${name} PRIVATE -Og -g1 -fno-exceptions
    -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(recorder_${name} PRIVATE -fsanitize=${sanitizers})
  # The program is not under test; it only brings the sanitizer's run time.
  stress_program(stress_${name} -fsanitize=${sanitizers})
  set_target_properties(recorder_${name} stress_${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
  stress_test(${name} ${on_the_double} STRESS_PROGRAM=$<TARGET_FILE:stress_${name}>
              STRESS_RECORDER=$<TARGET_FILE:recorder_${name}>)
endforeach()
# On a busy machine their 64 threads stall for so long that a stream counts as held.
set_tests_properties(stress.double stress.address stress.thread PROPERTIES RUN_SERIAL ON)
