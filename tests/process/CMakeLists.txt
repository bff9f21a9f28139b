find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

foreach(name IN ITEMS job_control output signals terminal)
  add_test(NAME process.${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py -v)
  set_tests_properties(process.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "GPUDOCTOR=$<TARGET_FILE:gpudoctor>;DRIVER_DOUBLE=$<TARGET_FILE_DIR:driver_double>")
endforeach()
