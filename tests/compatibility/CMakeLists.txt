add_test(NAME compatibility
         COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compatibility_test.py)
set_tests_properties(compatibility PROPERTIES TIMEOUT 600 ENVIRONMENT
  "GPUDOCTOR=$<TARGET_FILE:gpudoctor>;DOUBLES=$<TARGET_FILE_DIR:driver_double>:$<TARGET_FILE_DIR:nvml_double_current>")
