gpudoctor_test(probe_test
  SOURCES chain_test.cpp examine_test.cpp findings_test.cpp health_test.cpp holder_test.cpp
          fake_machine.cpp
  LINK gpudoctor_diagnosis gpudoctor_probe gpudoctor_worker_protocol nvml_double_support)
# The worker is looked for in ../bin from the running program.
set_target_properties(probe_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
