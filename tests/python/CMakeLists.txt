add_library(torch_double_core SHARED torch_double/core.cpp)
target_link_libraries(torch_double_core PRIVATE gpudoctor_warnings)
add_library(torch_double SHARED torch_double/api.cpp)
target_link_libraries(torch_double PRIVATE
  torch_double_core driver_double gpudoctor_warnings Threads::Threads)
set_target_properties(torch_double_core PROPERTIES OUTPUT_NAME c10)
set_target_properties(torch_double PROPERTIES OUTPUT_NAME c10_cuda INSTALL_RPATH $ORIGIN)

function(python_test name script)
  add_test(NAME python.${name}
           COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(python.${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT
    "GPUDOCTOR=$<TARGET_FILE:gpudoctor>;DRIVER_DOUBLE=$<TARGET_FILE_DIR:driver_double>;TORCH_DOUBLE=$<TARGET_FILE:torch_double>")
endfunction()

python_test(lines lines_test.py)
python_test(memory memory_test.py)
# scripts/fetch-pythons installs these.
set(pythons ${PROJECT_SOURCE_DIR}/.pythons)
foreach(version 3.9 3.10 3.11 3.12 3.13 3.14)
  python_test(${version} versions_test.py ${pythons}/${version})
endforeach()
python_test(unknown_build unknown_build_test.py ${pythons}/free-threaded)
